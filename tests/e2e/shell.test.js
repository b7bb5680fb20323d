// The stand-alone page: its address, its history, and what it does with a drop or a paste.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";

import { ROOT, answer, drop, launch, open, paste, serve, serveFiles, settled } from "./harness.js";

const [browser, server] = [await launch(), await serve()];
after(() => Promise.all([browser.close(), server.stop()]));

const MODEL = readFileSync(path.join(ROOT, "www/examples/saved_model.pb"));
const CARDS = "GPU 0: Tesla T4 (UUID: GPU-1)\nGPU 1: Tesla T4 (UUID: GPU-2)\n";
const MATRIX = "\tGPU0\tGPU1\nGPU0\t X \tPHB\nGPU1\tPHB\t X \n";
const at = (t, fragment) => open(t, browser, `${server.origin}/#${fragment}`);
const currentTab = (page) => page.locator(".tabs [aria-current]").innerText();

async function copied(page, label) {
  await page.getByRole("button", { name: label }).click();
  await page.getByText("Copied.").first().waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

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

test("two pastes combine, and the link carries both", async (t) => {
  const page = await at(t, "source=cpu=1");
  await paste(page, CARDS);
  await paste(page, MATRIX);
  await page.getByRole("button", { name: "Combine them" }).click();
  await settled(page);
  const reopened = await open(t, browser, await copied(page, "Copy link"));
  assert.match(await answer(reopened), /PHB/);
  await reopened.getByRole("button", { name: "Devices", exact: true }).click();
  await reopened.getByText("Tesla T4").first().waitFor();
});

test("the embed code shows the same view in another page", async (t) => {
  const page = await at(t, "source=v5e:4x4&view=topology&mesh=data=4,model=4");
  const code = (await copied(page, "Copy embed code")).replace(server.origin, "");
  const site = await serveFiles({ folders: { "/": path.join(ROOT, "pkg") }, pages: { "/a.html": `<link rel="icon" href="data:,">${code}` } });
  t.after(site.stop);
  assert.equal(await answer(await open(t, browser, `${site.origin}/a.html`)), await answer(page));
});

test("a link holds neither the token nor a dropped file, and says so", async (t) => {
  const page = await open(t, browser, server.url);
  await drop(page, { "saved_model.pb": MODEL });
  const link = await copied(page, "Copy link");
  assert.equal(link, `${server.origin}/#source=local&view=placement`);
  assert.match(await page.locator(".toast").innerText(), /does not fit in a link/);
});

test("a dropped folder gives its graph, and its weights are not read", async (t) => {
  const page = await at(t, "source=gpu=2");
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [path.join(ROOT, "www/examples")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) await session.send("Input.dispatchDragEvent", { type, x: 400, y: 400, data });
  await page.waitForURL(/model=@\d+:saved_model.pb/);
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
  assert.match(await page.locator(".body").innerText(), /worker stopped/);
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
