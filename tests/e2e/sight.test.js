// Messages and answers appear where the user is looking, the focus stays, and the element fits any row.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";

import { BINARY, folderOf, launch, open, press, serve, serveFiles, settled } from "./harness.js";

const [browser, server] = await Promise.all([launch(), serve()]);
after(() => Promise.all([browser.close(), server.stop()]));

const at = (t, fragment) => open(t, browser, `${server.origin}/#${fragment}`, { viewport: { width: 1280, height: 600 } });
const isInSight = (target) => target.first().evaluate((node) => node.getBoundingClientRect().top >= 0 && node.getBoundingClientRect().bottom <= innerHeight);
const hasFocus = (page) => page.evaluate(() => document.activeElement.localName === "device-explorer");

test("a refused paste is announced where the page is scrolled to", async (t) => {
  const page = await at(t, "source=gpu=2&view=placement");
  await page.locator(".copy-table").scrollIntoViewIfNeeded();
  await page.evaluate(() => navigator.clipboard.writeText("dear diary,\nnothing here is a machine"));
  await page.keyboard.press("ControlOrMeta+V");
  assert(await isInSight(page.locator(".notices[role=alert] .diagnostic")));
  assert(await page.evaluate(() => scrollY > 300));
});

test("a shape that is chosen far down the page brings its answer into view, and the focus stays in the view", async (t) => {
  const page = await at(t, "source=v5p-128&view=topology");
  await page.getByRole("group", { name: "Mesh shapes that fit" }).locator("td button").last().press("Enter");
  await settled(page);
  assert.deepEqual([await isInSight(page.locator(".answer")), await hasFocus(page)], [true, true]);
});

test("a what-if brings what it changes into view", async (t) => {
  const page = await at(t, "source=gpu=2&view=calls&node=StatefulPartitionedCall/classify/StatefulPartitionedCall/squash");
  await page.getByLabel("Policy").selectOption("multi_device");
  await settled(page);
  assert(await isInSight(page.locator(".what-if .change-answer")));
});

test("the focus never drops to the body when its button goes, and a dialog gives it back", async (t) => {
  const page = await at(t, "source=gpu=2&view=placement&model=example:conflict.pb&soft=off&compare=cpu=1");
  for (const name of ["Close", "Show the op", "Close details", "Turn soft placement on (a verified fix)"]) {
    await press(page, name);
    assert(await hasFocus(page), name);
  }
  await press(page, "Share…");
  await page.keyboard.press("Escape");
  await settled(page);
  assert(await page.getByRole("button", { name: "Share…" }).evaluate((button) => button.matches(":focus")));
});

test("the element has a width in flex and grid rows, and no more than there is", async (t) => {
  const folder = folderOf(t);
  execFileSync(BINARY, ["site", folder]);
  const element = '<device-explorer source="dgx-1" compact></device-explorer>';
  const rows = [`<div style="display:flex">${element}${element}</div>`, `<div style="display:grid;grid-template-columns:auto 1fr">${element}<p>text</div>`, `<div style="display:flex"><div>${element}</div></div>`];
  const pages = Object.fromEntries(rows.map((row, index) => [`/${index}.html`, `<!doctype html><link rel="icon" href="data:,"><script type="module" src="embed.js"></script>${row}`]));
  const site = await serveFiles({ pages, folders: { "/": folder } });
  t.after(site.stop);
  for (const url of Object.keys(pages)) {
    const page = await open(t, browser, site.origin + url);
    for (const width of [1280, 500]) {
      await page.setViewportSize({ width, height: 800 });
      await settled(page);
      assert((await page.locator(".page").first().boundingBox()).width > width * 0.4, `${url} at ${width}`);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, url);
    }
  }
});
