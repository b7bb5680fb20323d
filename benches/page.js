// From a cold page to the drawn answer, beside Netron's first view of the same file. Then a million nodes.
// Usage: DEVICE_EXPLORER=target/release/device-explorer node benches/page.js [ROUNDS]
// FLAT_1M may name the largest graph, if it has been generated before.
// Needs `python3`, and `netron` (pip install netron) on PATH. Requests that would leave this machine are blocked.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";

import { ROOT, findProgram, launch, newTab, serve, settled } from "../tests/e2e/harness.js";

const ROUNDS = Number(process.argv[2] ?? 3);
const VIEW = "source=cpu=1,gpu=2&view=placement";

/** @typedef {import("playwright-core").Page} Page */

const folder = mkdtempSync(path.join(tmpdir(), "page-bench-"));

/** @param {number} nodes */
function flatGraph(nodes) {
  const file = path.join(folder, `flat-${nodes}.pb`);
  execFileSync("python3", ["-B", path.join(ROOT, "tools/placement/generate/benchmark_graph.py"), "flat", `${nodes}`, file]);
  return file;
}

/** Seconds until `action` has ended and a frame has been drawn. @param {Page} page @param {() => Promise<unknown>} action */
async function timed(page, action) {
  const start = performance.now();
  await action();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  return (performance.now() - start) / 1000;
}

/** Runs `visit` in a browser that has nothing cached. @template T @param {(page: Page) => Promise<T>} visit */
async function inNewBrowser(visit) {
  const browser = await launch();
  try {
    const page = await newTab(browser);
    page.setDefaultTimeout(60_000);
    return await visit(page);
  } finally {
    await browser.close();
  }
}

/** @param {string} file @param {(page: Page) => Promise<void>} [afterwards] */
async function ours(file, afterwards) {
  const server = await serve([file]);
  const visit = async (/** @type {Page} */ page) => {
    const seconds = await timed(page, async () => {
      await page.goto(`${server.url}&${VIEW}`, { waitUntil: "commit" });
      await page.waitForFunction((name) => {
        const element = document.querySelector("device-explorer[state=ready]");
        return element?.shadowRoot?.querySelector(".model-entry")?.textContent?.includes(name) && element.shadowRoot.querySelector(".op-graph [data-id]");
      }, path.basename(file));
    });
    await afterwards?.(page);
    return seconds;
  };
  return inNewBrowser(visit).finally(server.stop);
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/** @param {string} file */
async function netron(file) {
  const port = await freePort();
  const child = spawn(findProgram("netron"), ["--host", "127.0.0.1", "--port", `${port}`, file]);
  await Promise.race([once(child.stdout, "data"), once(child.stderr, "data")]);
  const url = `http://127.0.0.1:${port}/`;
  const visit = async (/** @type {Page} */ page) => {
    // As for a returning user, whom its cookie notice does not stop.
    await page.context().addCookies([{ name: "consent", value: "1", url }]);
    // Netron turns `eval` off, which `page.evaluate` needs, so a script that is there from the start reports instead.
    await page.addInitScript(() => {
      const isDrawn = () => document.body?.classList.contains("default") && document.querySelector("#origin .node");
      const watch = () => requestAnimationFrame(() => (isDrawn() ? setTimeout(() => console.log("drawn")) : watch()));
      watch();
    });
    const start = performance.now();
    await Promise.all([page.waitForEvent("console", (message) => message.text() === "drawn"), page.goto(url, { waitUntil: "commit" })]);
    return (performance.now() - start) / 1000;
  };
  return inNewBrowser(visit).finally(() => child.kill());
}

/** How long the table takes to answer. @param {Page} page */
async function useTable(page) {
  const table = page.locator(".op-table");
  const actions = {
    "jump to the last row": () => table.locator(".table-frame").press("End"),
    "search by name": () => page.evaluate(() => (location.hash += "&search=relu_9")),
    "sort by op": () => table.getByRole("button", { name: "Op", exact: true }).click(),
  };
  for (const [name, action] of Object.entries(actions)) {
    const seconds = await timed(page, () => action().then(() => page.waitForTimeout(20)).then(() => settled(page)));
    console.log(`  1M, ${name}: ${seconds.toFixed(2)} s`);
  }
}

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

try {
  const [small, large] = [flatGraph(10_000), flatGraph(100_000)];
  /** @type {number[][]} */
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await netron(small), await ours(small), await ours(large)]);
  const [peer, ...times] = [0, 1, 2].map((column) => median(rounds.map((round) => round[column])));
  console.log(`Netron ${spawnSync(findProgram("netron"), ["--version"]).output.join("").trim()}, flat 10k: ${peer.toFixed(2)} s (median of ${ROUNDS})`);
  for (const [index, [size, target]] of [["10k", 8], ["100k", 3]].entries()) {
    console.log(`ours, flat ${size}: ${times[index].toFixed(2)} s, ${(peer / times[index]).toFixed(1)} times sooner (target ${target})`);
  }
  console.log(`ours, flat 1M: ${(await ours(process.env.FLAT_1M ?? flatGraph(1_000_000), useTable)).toFixed(2)} s`);
} finally {
  rmSync(folder, { recursive: true });
}
