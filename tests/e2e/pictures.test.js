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
