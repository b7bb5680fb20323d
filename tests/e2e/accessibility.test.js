// Every view passes axe-core in both themes and fits a phone, and each main flow works without a pointer.

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";

import { ROOT, answer, assertAccessible, launch, open, serve, settled } from "./harness.js";

const [browser, server] = [await launch(), await serve()];
after(() => Promise.all([browser.close(), server.stop()]));

const gpu = (ordinal) => `/job:localhost/replica:0/task:0/device:GPU:${ordinal}`;
const VIEWS = [
  "source=local",
  `source=dgx-h100&selected=${gpu(1)}`,
  `source=dgx-1&view=topology&selected=${gpu(0)},${gpu(5)}&best=4&mesh=2,4`,
  "source=gb200-nvl72&view=topology&hosts=20&mesh=model=8,data=10&optimize=on&host=3&expect=dgx-b200",
  "source=p5.48xlarge&view=collectives&hosts=32&versus=v5p-128",
  "source=v5p-128&view=topology",
  "source=v5p-128&view=topology&mesh=8,8&optimize=on&size=32MiB&array=64,64",
  "source=gpu=2&view=placement&compare=cpu=1&node=StatefulPartitionedCall/classify/AsString",
  "source=gpu=2&view=placement&model=example:conflict.pb&soft=off",
  "source=gpu=2&view=calls&node=StatefulPartitionedCall/classify/StatefulPartitionedCall/squash",
  "source=v5e:4x4&view=program&row=axis:data&group-by=axis&optimize=on",
  "source=dgx-1&view=program&row=parameter:1",
  "source=gpu=2&view=diagnose",
  "source=nothing",
];

for (const view of VIEWS) {
  test(`accessible in light and dark, and at 360 px: ${view.slice(0, 60)}`, async (t) => {
    const page = await open(t, browser, `${server.url}&${view}`);
    await assertAccessible(page);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.locator(".page.dark").waitFor();
    await assertAccessible(page);
    await page.setViewportSize({ width: 360, height: 740 });
    await settled(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });
}

/** Presses Tab until `target` has the focus, and then the keys. */
async function reach(page, target, ...keys) {
  for (let presses = 0; !(await target.first().evaluate((node) => node.matches(":focus"))); presses++) {
    assert(presses < 150, `Tab never reaches ${target}`);
    await page.keyboard.press("Tab");
  }
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

/** Selecting opens a panel, which must not take the keys away from what was selected in. */
async function selectIn(page, target, ...keys) {
  await reach(page, target, ...keys);
  assert(await target.first().evaluate((node) => node.matches(":focus")), `${target} lost the focus`);
}

const tab = (page, name) => page.locator(".tabs button", { hasText: name });

test("by keyboard: name a machine and read a device", async (t) => {
  const page = await open(t, browser, server.origin);
  await reach(page, page.locator(".intake > input"), ..."dgx-h100", "Enter");
  await reach(page, tab(page, "Devices"), "Enter");
  await selectIn(page, page.locator(".table-frame"), "End");
  assert.match(await page.locator(".side").innerText(), /GPU:7[^]*H100/);
});

test("by keyboard: lay a mesh, improve it and pick a chip", async (t) => {
  const page = await open(t, browser, `${server.origin}/#source=v5e:8x8&view=topology`);
  await reach(page, page.getByLabel("Mesh", { exact: true }), ..."64", "Enter");
  await reach(page, page.getByLabel("Find a better layout"), "Space");
  assert.match(await answer(page), /14 → 1/);
  await selectIn(page, page.locator(".picture-stage"), "ArrowRight", "Enter");
  assert.match(await page.locator(".side").innerText(), /Mesh index/);
});

test("by keyboard: open a model, find an op and read why it is there", async (t) => {
  const page = await open(t, browser, `${server.origin}/#source=gpu=2`);
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), reach(page, page.locator("input[type=file]"), "Space")]);
  await chooser.setFiles(path.join(ROOT, "www/examples/saved_model.pb"));
  await page.getByRole("searchbox").waitFor();
  await reach(page, page.getByRole("searchbox"), ..."op:StringLower", "Enter");
  await page.waitForURL(/StringLower/);
  await selectIn(page, page.locator(".op-table .table-frame"), "Home");
  assert.match(await page.locator(".side .reason-chain").innerText(), /no GPU kernel/);
  await reach(page, tab(page, "Calls"), "Enter");
  await selectIn(page, page.locator(".call-tree .table-frame"), "Home");
  assert.match(await page.locator(".call .facts").innerText(), /_device/);
});

test("by keyboard: paste an error and open the mesh that it names", async (t) => {
  const page = await open(t, browser, `${server.origin}/#source=cpu=1`);
  const error = "NotImplementedError: Failed to find assignment for logical_axis_index 1 of size 8 with remaining assignable mesh [4, 4, 4].";
  await page.evaluate((text) => navigator.clipboard.writeText(text), error);
  await page.keyboard.press("ControlOrMeta+V");
  await page.waitForURL(/view=diagnose/);
  await settled(page);
  await reach(page, page.locator(".body .diagnostic button"), "Enter");
  assert.match(await answer(page), /4x4x4/);
});
