// The stand-alone page: its address, its history, and what it does with a drop or a paste.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";

import { ROOT, answer, drop, dropFromDisk, launch, open, paste, serve, serveFiles, settled } from "./harness.js";
import { CARDS, MATRIX, example } from "./samples.js";

const [browser, server] = [await launch(), await serve()];
after(() => Promise.all([browser.close(), server.stop()]));

const MODEL = example("saved_model.pb");
const at = (t, fragment) => open(t, browser, `${server.origin}/#${fragment}`);
const currentTab = (page) => page.locator(".tabs [aria-current]").innerText();

test("it opens on a working example, and every other example works too", async (t) => {
  const page = await at(t, "");
  assert.match(await answer(page), /\d+ ops/);
  const examples = page.getByLabel("Examples");
  const answers = new Set();
  const count = await examples.locator("option").count();
  for (let index = 1; index < count; index++) {
    await examples.selectOption({ index });
    assert.equal(await settled(page), "ready");
    answers.add(await answer(page));
  }
  assert.equal(answers.size, count - 1);
});

test("Back undoes a change of machine or view", async (t) => {
  const page = await at(t, "source=dgx-1");
  await page.getByLabel("Machine").first().selectOption({ label: "1 CPU + 2 GPUs" });
  await settled(page);
  await page.getByRole("button", { name: "Calls", exact: true }).click();
  assert.match(page.url(), /source=cpu=1,gpu=2/);
  await page.goBack();
  await page.goBack();
  await settled(page);
  assert.equal(await currentTab(page), "Devices");
  assert.match(await answer(page), /8 GPUs/);
});

test("a bad paste or name leaves the last good view in place", async (t) => {
  const page = await at(t, "source=dgx-1");
  const before = await answer(page);
  await paste(page, "dear diary,\nnothing here is a machine");
  assert.match(await page.locator(".notices").innerText(), /nvidia-smi/);
  await page.locator(".intake > input").fill("v5p:3x2x1");
  await page.keyboard.press("Enter");
  assert.equal(await settled(page), "ready");
  assert.match(await page.locator(".notices").innerText(), /even/);
  assert.equal(await answer(page), before);
});

test("a dropped folder gives its graph, and its weights are not read", async (t) => {
  const page = await at(t, "source=gpu=2");
  await dropFromDisk(page, path.join(ROOT, "www/examples"));
  await page.waitForURL(/model=@\d+:examples/);
  await settled(page);
  assert.match(await answer(page), /\d+ ops/);
});

test("a model on another origin is fetched only once the user agrees", async (t) => {
  const elsewhere = await serveFiles({ pages: { "/m.pb": MODEL }, headers: { "access-control-allow-origin": "*" } });
  t.after(elsewhere.stop);
  const page = await at(t, `model=${elsewhere.origin}/m.pb`);
  assert.deepEqual(elsewhere.requests, []);
  await page.getByRole("button", { name: "Fetch the model" }).click();
  await settled(page);
  assert.match(await answer(page), /\d+ ops/);
});

test("a worker that dies is reported and replaced", async (t) => {
  const page = await at(t, "source=cpu=1,gpu=2&view=diagnose");
  await page.workers()[0].evaluate(() => (Blob.prototype.arrayBuffer = () => Promise.reject(new WebAssembly.RuntimeError())));
  await drop(page, { "saved_model.pb": MODEL });
  assert.match(await page.locator(".notices").innerText(), /worker stopped/);
  await drop(page, { "saved_model.pb": MODEL });
  assert.match(await answer(page), /\d+ ops/);
});

// Users keep links, so lines are added to this file and never changed.
for (const line of readFileSync(path.join(ROOT, "tests/e2e/stored-links.tsv"), "utf8").trim().split("\n")) {
  const [fragment, shows] = line.split("\t");
  test(`a stored link opens: ${fragment.slice(0, 70)}`, async (t) => {
    const page = await at(t, fragment);
    assert.equal(await settled(page), "ready");
    assert.match(await page.locator(".body").innerText(), new RegExp(shows, "s"));
  });
}

test("each view of a paste says which lines it used, and warns of an unread error", async (t) => {
  const page = await at(t, "");
  await paste(page, `${CARDS}${MATRIX}Failed to initialize NVML: Unknown Error\n`);
  for (const tab of ["Devices", "Topology"]) {
    await page.locator(".tabs").getByText(tab).click();
    await page.getByText("Lines 1–5 were used, and 1 other line was not.").waitFor();
    await page.getByText(/line 6 looks like an error/i).waitFor();
  }
});
