// The longest main-thread task while the largest pod is panned, zoomed and selected in Chromium, from its own trace.
// Usage: DEVICE_EXPLORER=target/release/device-explorer node benches/pod.js

import { launch, newTab, serve, settled } from "../tests/e2e/harness.js";

const POD = "source=v5p:16x20x28&view=topology";
const VIEWS = {
  "by host": POD,
  "mesh 16,20,28": `${POD}&mesh=16,20,28`,
  "one ring of 8,960": `${POD}&mesh=8960`,
  compared: `${POD}&mesh=560,16&optimize=true`,
  "3D": `${POD}&projection=3d`,
};
const BUDGET_MS = 50;

/** @typedef {import("playwright-core").Page} Page */

/** Drags once round a small square; with Shift held this pans in 3D too. @param {Page} page */
async function pan(page, { x, y }) {
  await page.keyboard.down("Shift");
  await page.mouse.move(x, y);
  await page.mouse.down();
  for (const [right, down] of [[90, 0], [90, 60], [0, 60], [0, 0]]) await page.mouse.move(x + right, y + down, { steps: 6 });
  await page.mouse.up();
  await page.keyboard.up("Shift");
}

/** Selects devices and routes by pointer and by key. @param {Page} page */
async function select(page, { x, y }) {
  for (let step = 0; step < 4; step++) {
    await page.mouse.click(x - 23 * step, y + 11 * step);
    for (const key of ["ArrowRight", "Enter", "ArrowDown", "ArrowRight", "Shift+Enter"]) await page.keyboard.press(key);
  }
  await page.getByRole("heading", { name: /^From \d+ to \d+$/ }).waitFor();
  await page.keyboard.press("Escape");
}

/** Pans at every zoom, from the whole pod down to single chips. @param {Page} page */
async function zoomAndPan(page, middle) {
  for (let step = 0; step < 8; step++) {
    await pan(page, middle);
    await page.keyboard.press("+");
  }
  await page.keyboard.press("0");
}

/** The durations, in ms, of the tasks that the page's main thread runs during `action`. @param {Page} page */
async function tasksDuring(page, action) {
  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
  await action();
  await settled(page);
  const { traceEvents } = JSON.parse(String(await browser.stopTracing()));
  const threads = traceEvents.filter(({ name, args }) => name === "thread_name" && args.name === "CrRendererMain");
  const onMain = (event) => threads.some(({ pid, tid }) => pid === event.pid && tid === event.tid);
  const tasks = traceEvents.filter((event) => event.name === "RunTask" && event.dur && onMain(event));
  if (tasks.length === 0) throw new Error("the trace has no main-thread tasks");
  return tasks.map(({ dur }) => dur / 1000);
}

const [server, browser] = await Promise.all([serve(), launch()]);
try {
  console.log(`longest main-thread task in ms, against a budget of ${BUDGET_MS}`);
  for (const [name, fragment] of Object.entries(VIEWS)) {
    const page = await newTab(browser);
    await page.goto(`${server.origin}/#${fragment}`);
    await settled(page);
    await page.waitForTimeout(500);
    const box = await page.locator(".picture-stage").boundingBox();
    const middle = { x: box.x + box.width * 0.4, y: box.y + box.height * 0.45 };
    const figures = [];
    for (const action of [zoomAndPan, select]) {
      const longest = Math.max(...(await tasksDuring(page, () => action(page, middle))));
      figures.push(`${action === select ? "select" : "pan and zoom"} ${longest.toFixed(1).padStart(5)}`);
      if (longest > BUDGET_MS) process.exitCode = 1;
    }
    console.log(name.padEnd(20), figures.join("   "));
    await page.context().close();
  }
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
