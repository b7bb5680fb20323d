// The Placement and Calls views, from a dropped model to its reasons.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";

import { ROOT, answer, assertAccessible, download, drop, launch, open, serve, settled } from "./harness.js";
import { zip } from "./samples.js";

const [server, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([server.stop(), browser.close()]));

const SAVED_MODEL = readFileSync(path.join(ROOT, "www/examples/saved_model.pb"));
const CLASSIFY = "StatefulPartitionedCall/classify/StatefulPartitionedCall";

const visit = (t, fragment) => open(t, browser, `${server.origin}/#source=cpu=1,gpu=2&${fragment}`);
const row = (page, table, text) => page.locator(`${table} tr.selectable`, { hasText: text });
const cells = (page, table, text) => row(page, table, text).first().locator("td").allTextContents();

async function press(page, target) {
  await target.click();
  return settled(page);
}

/** A small text graph that inlining grows to about five times 2^levels nodes. */
function doublingCalls(levels) {
  const multi = "attr { key: '_lower_as_multi_device_function' value { b: true } }";
  const signature = (level) => `signature { name: 'f${level}' }`;
  const call = (field, name, level) => `${field} { name: '${name}' op: 'f${level}' ${multi} }`;
  const functions = Array.from({ length: levels }, (_, level) => `function { ${signature(level + 1)} ${call("node_def", "a", level)} ${call("node_def", "b", level)} }`);
  return `${call("node", "top", levels)} library { function { ${signature(0)} node_def { name: 'n' op: 'NoOp' } } ${functions.join("\n")} }`;
}

test("a dropped model shows its calls", async (t) => {
  const page = await visit(t, "view=calls&model=example:towers.pb");
  assert.match(await answer(page), /no calls/);
  await drop(page, { "saved_model.pb": SAVED_MODEL });
  assert.match(await answer(page), /^8 of 9 calls are inlined: 7 as multi_device, 1 as single_device\. 1 stays/);
  await press(page, row(page, ".call-tree", "squash"));
  assert.match(await page.locator(".call .facts").innerText(), /single_device/);
  assert.deepEqual((await cells(page, ".call-nodes", "Tanh")).slice(0, 6), ["body", "Tanh", "Tanh", "CPU:0", "GPU:1", "GPU:1"]);
  await assertAccessible(page);
});

test("a call that stays says why, and opens to its body", async (t) => {
  const page = await visit(t, "view=calls");
  await press(page, row(page, ".call-tree", "normalize"));
  assert.match(await page.locator(".call .facts").innerText(), /no: .*XLA/);
  await press(page, page.getByRole("button", { name: "Open its body" }));
  assert.equal(await row(page, ".op-table", "Softmax").first().isVisible(), true);
  await press(page, page.getByRole("button", { name: "Back to its caller" }));
  assert.match(await answer(page), /of 91 ops/);
});

test("a chain of reasons leads from op to op, to the one that decides", async (t) => {
  const page = await visit(t, `view=placement&node=Func/${CLASSIFY}/cond/then/_28/input/_37`);
  const steps = await page.locator(".side .reason-chain li").allInnerTexts();
  assert.equal(steps.length, 3);
  assert.match(steps[2], /CheckNumerics[^]*asks for \/device:CPU:0/);
  await press(page, page.locator(".side .reason-chain button").last());
  assert.equal(await page.locator(".side h2").innerText(), "CheckNumerics on CPU:0");
});

test("a number in the answer filters, and a row gives its reason", async (t) => {
  const page = await visit(t, "view=placement");
  await press(page, page.locator(".answer").getByRole("button", { name: /no GPU kernel/ }));
  assert.equal(await page.getByRole("searchbox").inputValue(), "device:cpu reason:no_kernel");
  await press(page, row(page, ".op-table", "StringLower"));
  assert.match(await page.locator(".side .reason-chain").innerText(), /StringLower has no GPU kernel/);
  await assertAccessible(page);
  const csv = await download(page, page.locator(".op-table").getByRole("button", { name: "CSV" }));
  assert.match(csv.toString(), /^Name,Device,Op,Reason\n[^]*\/StringLower,CPU:0,StringLower,/);
  await page.goBack();
  await settled(page);
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
});

test("the graph opens scope by scope, down to an op", async (t) => {
  const page = await visit(t, "view=placement");
  const box = (label) => page.locator(`.op-graph [data-id][aria-label^="${label}"]`).first();
  await press(page, box("classify"));
  await press(page, page.locator(`.op-graph [aria-label*="call of __inference_classify"]`));
  await press(page, box(`${CLASSIFY}/CheckNumerics`));
  assert.equal(await page.locator(".side h2").innerText(), "CheckNumerics on CPU:0");
});

test("a conflict names its culprit, and a checked fix cures it", async (t) => {
  const page = await visit(t, "view=placement&model=example:conflict.pb&soft=off");
  assert.match(await page.locator(".culprit").first().textContent(), /ResourceSparseApplyRMSProp/);
  assert.match(await page.locator(".diagnostic .reason-chain").first().textContent(), /embedding/);
  await assertAccessible(page);
  await press(page, page.getByRole("button", { name: /soft placement/ }).first());
  assert.match(await answer(page), /run on the CPU/);
  assert.equal(await page.getByLabel("Soft placement").isChecked(), true);
});

test("a comparison lists what moves on another machine", async (t) => {
  const page = await visit(t, "view=placement");
  await page.getByLabel("Compare with").fill("cpu=1,gpu=1");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.deepEqual((await cells(page, ".comparison", "ArgMax")).slice(1, 3), ["GPU:1", "GPU:0"]);
  await assertAccessible(page);
});

test("a what-if changes a call's policy, and survives a reload", async (t) => {
  const page = await visit(t, `view=calls&node=${CLASSIFY}/squash`);
  await page.getByLabel("Policy").selectOption("multi_device");
  await settled(page);
  await page.reload();
  await settled(page);
  assert.deepEqual((await cells(page, ".what-if", "Tanh")).slice(1, 3), ["GPU:1", "CPU:0"]);
  await press(page, page.getByRole("button", { name: "Undo" }));
  assert.equal((await cells(page, ".call-nodes", "Tanh"))[5], "GPU:1");
});

test("the chosen device is the default, and a function can be chosen", async (t) => {
  const page = await visit(t, "view=placement&device=/job:localhost/replica:0/task:0/device:GPU:1");
  assert.equal((await cells(page, ".op-table", "sharpen"))[1], "GPU:1");
  await page.locator(".model-entry select").selectOption("function=squash");
  await settled(page);
  assert.equal((await cells(page, ".op-table", "Tanh"))[1], "CPU:0");
});

test("a zip gives its graph, and a wrong format leaves the view", async (t) => {
  const page = await visit(t, "view=placement&model=example:towers.pb");
  await page.evaluate(() => {
    const read = Blob.prototype.arrayBuffer;
    globalThis.bytesRead = 0;
    Blob.prototype.arrayBuffer = function () {
      globalThis.bytesRead += this.size;
      return read.call(this);
    };
  });
  const weights = Buffer.alloc(6 << 20);
  await drop(page, { "model.zip": zip({ "m/variables/data": weights, "m/saved_model.pb": SAVED_MODEL }) });
  assert.match(await answer(page), /of 91 ops/);
  assert((await page.evaluate(() => globalThis.bytesRead)) < weights.length / 2);
  await drop(page, { "model.tflite": "\x1c\0\0\0TFL3" });
  assert.match(await page.locator(".diagnostic.error").innerText(), /TFLite/);
  await press(page, row(page, ".op-table", "sharpen").first());
  assert.match(await page.locator(".side h2").innerText(), /^_Arg on/);
});

test("a long table is windowed and reaches its last row", async (t) => {
  const page = await visit(t, "view=placement");
  await drop(page, { "flat.pbtxt": Array.from({ length: 20_000 }, (_, index) => `node { name: "n${index}" op: "NoOp" }\n`).join("") });
  await page.locator(".op-table .table-frame").press("End");
  await page.locator(".side code", { hasText: /^n19999$/ }).waitFor();
  assert((await page.locator(".op-table tr").count()) < 50);
});

test("long work can be cancelled, and the page goes on", async (t) => {
  const page = await visit(t, "view=placement");
  const dropped = drop(page, { "huge.pbtxt": doublingCalls(17) });
  await page.locator(".activity", { hasText: /Inlining/ }).getByRole("button", { name: "Cancel", includeHidden: true }).dispatchEvent("click");
  await dropped;
  assert.match(await page.locator(".notices").innerText(), /cancelled/);
  assert.match(await answer(page), /of 91 ops/);
});
