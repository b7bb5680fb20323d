// What all pictures do, by mouse, key and finger, and what the graph and the 3D slice add.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { launch, open, serve, settled } from "./harness.js";

const [server, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([browser.close(), server.stop()]));

const SLICE = "view=topology&source=v5p-128";

const show = (t, fragment, options) => open(t, browser, `${server.origin}/#${fragment}`, options);
const stage = (page) => page.locator(".picture-stage").first();
const target = (page, id) => page.locator(`.picture [data-id="${id}"]`).first();
const param = (page, key) => page.evaluate((key) => new URLSearchParams(location.hash.slice(1)).get(key), key);

test("a turned slice keeps its angle in the link, and follows Back", async (t) => {
  const page = await show(t, `${SLICE}&projection=3d`);
  const place = (tab) => target(tab, 0).getAttribute("x");
  const [start, steps] = [await place(page), await page.evaluate(() => history.length)];
  await stage(page).press("Shift+ArrowLeft");
  await page.waitForURL(/angle=/);
  assert.deepEqual([await param(page, "angle"), await page.evaluate(() => history.length)], ["37,15", steps]);
  const turned = await place(page);
  assert.notEqual(turned, start);
  assert.equal(await place(await open(t, browser, page.url())), turned);

  await page.goto(page.url().replace(/angle=[^&]*/, "angle=sideways"));
  assert.equal(await settled(page), "error");
  assert.match(await page.locator(".diagnostic.error").innerText(), /angle cannot be sideways/);
  assert.equal(await place(page), start);
  await page.goBack();
  assert.deepEqual([await settled(page), await place(page)], ["ready", turned]);
});

const box = (page, label) => page.locator(`.op-graph [data-id][aria-label^="${label}"]`).first();
const holds = (outer, inner) =>
  inner.x >= outer.x && inner.y >= outer.y && inner.x + inner.width <= outer.x + outer.width && inner.y + inner.height <= outer.y + outer.height;

test("a scope opens among its siblings, and its title closes it", async (t) => {
  const page = await show(t, "view=placement");
  await box(page, "classify").click();
  await box(page, "Close classify").waitFor();
  await settled(page);
  const scope = await param(page, "scope");
  assert.equal(scope, "all|StatefulPartitionedCall|classify");
  for (const label of ["Close classify", "encode", "output"]) {
    assert(holds(await stage(page).boundingBox(), await box(page, label).boundingBox()), label);
  }
  // The keyboard is still on the scope that was clicked.
  await page.keyboard.press("Enter");
  await box(page, "classify").waitFor();
  assert.equal(await param(page, "scope"), "all|StatefulPartitionedCall");
  await page.keyboard.press("Enter");
  await box(page, "Close classify").click();
  await box(page, "classify").waitFor();
});

const viewBox = async (page) => (await stage(page).locator("> svg").getAttribute("viewBox")).split(" ").map(Number);
const scrolled = (page) => page.evaluate(() => scrollY);

test("the wheel scrolls the page after a click on the picture", async (t) => {
  const page = await show(t, SLICE, { viewport: { width: 1280, height: 500 } });
  await target(page, 0).click();
  await settled(page);
  const [before, top] = [await viewBox(page), await scrolled(page)];
  await page.mouse.wheel(0, 60);
  await page.waitForFunction((top) => scrollY > top, top);
  assert.deepEqual(await viewBox(page), before);
  assert.deepEqual(await page.locator(".picture .export").allInnerTexts(), ["SVG", "PNG"]);
});

const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };

/** Moves fingers, each given as [x, y, to x, to y] from the middle of the stage. */
async function swipe(page, ...fingers) {
  const [session, area] = [await page.context().newCDPSession(page), await stage(page).boundingBox()];
  const send = (type, touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints });
  const at = (share) =>
    fingers.map(([x, y, toX, toY], id) => ({ id, x: area.x + area.width / 2 + x + (toX - x) * share, y: area.y + area.height / 2 + y + (toY - y) * share }));
  await send("touchStart", at(0));
  for (let step = 1; step <= 5; step++) await send("touchMove", at(step / 5));
  // A finger that rests before it lifts flings nothing.
  await page.waitForTimeout(150);
  await send("touchEnd", []);
  await settled(page);
}

test("a tap selects and shows the tooltip, and a button adds a second device", async (t) => {
  const page = await show(t, SLICE, PHONE);
  await target(page, 1).tap();
  await settled(page);
  assert.match(await page.locator(".picture-tooltip:visible").innerText(), /^Device 1\n/);
  await page.getByRole("button", { name: "Select two" }).tap();
  await target(page, 6).tap();
  await page.getByText("route from 1 to 6").waitFor();
  await target(page, 2).tap();
  await page.getByText("route from").waitFor({ state: "detached" });
});

test("fingers zoom and pan, and scroll the page at the picture's end", async (t) => {
  const page = await show(t, "view=topology&source=v5e:4x4&mesh=4,4", PHONE);
  await stage(page).evaluate((stage) => stage.scrollIntoView());
  const [start, top] = [await viewBox(page), await scrolled(page)];
  await swipe(page, [-30, 0, -60, 0], [30, 0, 60, 0]);
  const zoomed = await viewBox(page);
  assert(Math.abs(start[2] / zoomed[2] - 2) < 0.1, `${start} to ${zoomed}`);
  await swipe(page, [0, 0, 80, 0]);
  await swipe(page, [0, 50, 0, -50]);
  const panned = await viewBox(page);
  assert(panned[0] < zoomed[0] && panned[1] > zoomed[1], `${zoomed} to ${panned}`);
  assert.equal(await scrolled(page), top);
  for (let swipes = 0; (await scrolled(page)) === top; swipes++) {
    assert(swipes < 6, "the page never scrolls");
    await swipe(page, [0, 150, 0, -150]);
  }
});

test("a finger turns a 3D slice sideways, and scrolls the page upwards", async (t) => {
  const page = await show(t, `${SLICE}&projection=3d`, PHONE);
  await stage(page).evaluate((stage) => stage.scrollIntoView());
  await swipe(page, [50, 0, -50, 20]);
  await page.waitForURL(/angle=/);
  const top = await scrolled(page);
  await swipe(page, [0, 50, 0, -50]);
  assert.deepEqual([await param(page, "angle"), (await scrolled(page)) > top], ["55,21", true]);
});

test("labels can be read in a narrow element, however wide the window", async (t) => {
  for (const fragment of ["view=placement", "view=topology&source=dgx-1", "view=topology&source=dgx-h100", `${SLICE}&mesh=4,16`]) {
    const page = await show(t, fragment);
    await page.locator("device-explorer").evaluate((element) => (element.style.width = "360px"));
    await settled(page);
    const sizes = await page.locator(".picture-stage text").evaluateAll((texts) => texts.map((text) => text.getAttribute("font-size") * text.getScreenCTM().a));
    assert(sizes.length > 0 && Math.min(...sizes) >= 8.4, `${fragment}: ${Math.min(...sizes)}`);
    if (fragment.includes("mesh")) assert.doesNotMatch(await stage(page).getAttribute("class"), /more-right/);
  }
});

test("a pod is drawn over several tasks, and the latest wish wins", async (t) => {
  const page = await show(t, "view=topology&source=v5p:16x20x28&mesh=16,20,28");
  const legend = () => page.locator(".picture-legend").innerText();
  assert.match(await legend(), /one ring of/);
  await page.evaluate(async () => {
    for (const change of ["&color-by=load", "&color-by=host"]) {
      location.hash = location.hash.replace(/&color-by=.*|$/, change);
      await new Promise((resolve) => setTimeout(resolve, 30));
    }
  });
  await settled(page);
  assert.match(await legend(), /Coloured by host/);
});
