// Tables show all that matters at any width, and their exports, searches and fixes hold what they show.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import axe from "axe-core";

import { answer, download, drop, launch, open, paste, serve, settled } from "./harness.js";

const [server, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([server.stop(), browser.close()]));

const PHONE = { viewport: { width: 360, height: 740 } };
const CLASSIFY = "StatefulPartitionedCall/classify/StatefulPartitionedCall";
const worker = (task, device) => `/job:worker/replica:0/task:${task}/device:${device}`;
const CLUSTER = [0, 1].flatMap((task) => ["CPU:0", "GPU:0", "GPU:1"].map((device) => worker(task, device))).join("\n");
const LOG = ["MatMul", "ResourceApplyAdamWithAmsgrad", "FusedBatchNormGradV3", "Conv2DBackpropFilter", "ReadVariableOp"]
  .map((op) => `Executing op ${op} in device ${worker(1, "GPU:0")}\n`).join("");

const visit = (t, fragment, options) => open(t, browser, `${server.origin}/#${fragment}`, options);
const table = (page, name) => page.getByRole("group", { name, exact: true });
const save = async (page, area, name) => String(await download(page, page.locator(area).getByRole("button", { name, exact: true })));

async function press(page, target) {
  await target.click();
  await settled(page);
}

/** The text of whatever is cut or sticks out. The scopes of a node's name may give way. */
const cut = (page) => page.locator(".table-frame").evaluateAll((frames) => frames
  .flatMap((frame) => [frame, ...frame.querySelectorAll("td:not(:empty), thead:has(button) th, .node-name > :last-child")])
  .filter((part) => part.scrollWidth > part.clientWidth)
  .map((part) => part.textContent.slice(0, 80)));

async function assertNoFindings(page) {
  await page.evaluate(axe.source);
  const include = [".table-frame", ".pager", ".op-side", ".fix-code"].map((part) => ({ fromShadowDom: ["device-explorer", part] }));
  const { violations } = await page.evaluate((include) => globalThis.axe.run({ include }, { resultTypes: ["violations"] }), include);
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
}

const VIEWS = [
  ["source=dgx-h100&view=devices"],
  ["source=v5p-128&view=devices"],
  ["view=devices", CLUSTER],
  ["source=dgx-1&view=topology&mesh=2,4&size=1MiB&cuda-visible-devices=1,0"],
  ["source=v5p-128&view=topology"],
  ["source=v5p-128&view=topology&mesh=a=8,b=8&optimize=on&size=32MiB&array=64,64&spec=a"],
  [`view=placement&compare=cpu=1&node=${CLASSIFY}/MatMul`, CLUSTER],
  [`view=calls&call=${CLASSIFY}/squash&policy=multi_device&node=${CLASSIFY}/squash/Tanh`, CLUSTER],
  [`view=calls&node=${CLASSIFY}/MatMul`, CLUSTER],
  [`source=cpu=1,gpu=2&view=calls&node=${CLASSIFY}/MatMul`],
  ["view=diagnose", LOG],
];

for (const [view, pasted] of VIEWS) {
  test(`nothing is cut at 1280 px, and a phone gets cards: ${view.slice(0, 60)}`, async (t) => {
    const page = await visit(t, pasted ? "source=cpu=1" : view);
    if (pasted) {
      await paste(page, pasted);
      await page.locator("device-explorer").evaluate((_, view) => {
        const kept = [...new URLSearchParams(location.hash.slice(1))].filter(([key]) => key !== "view");
        location.hash = `${new URLSearchParams(kept)}&${view}`;
      }, view);
      await settled(page);
    }
    await page.locator("details:has(.table-frame)").evaluateAll((folds) => folds.forEach((fold) => (fold.open = true)));
    for (const [width, colorScheme] of [[1280, "light"], [1280, "dark"], [360, "dark"], [360, "light"]]) {
      // It is the element's width that counts, so the window stays wide.
      await page.locator("device-explorer").evaluate((element, width) => (element.style.width = `${width}px`), width);
      await page.emulateMedia({ colorScheme });
      await settled(page);
      const frames = await page.locator(".table-frame").count();
      assert(frames > 0);
      assert.deepEqual(await cut(page), []);
      assert.equal(await page.locator(".table-frame.cards").count(), width === 360 ? frames : 0);
      await assertNoFindings(page);
    }
  });
}

const SCOPE = "encoder/layer_11/attention/self/query/Tensordot";
/** Its later ops have long names and reasons. */
const LONG = Array.from({ length: 3000 }, (_, index) => index < 1000
  ? `node { name: "n${index}" op: "NoOp" }`
  : `node { name: "${SCOPE}/n${index}" op: "NoOp" device: "/job:localhost/replica:0/task:0/device:GPU:7" }`).join("\n");

test("a long table makes room for its prose, and keeps the selected row in sight", async (t) => {
  const page = await visit(t, "source=gpu=2&view=placement");
  await drop(page, { "long.pbtxt": LONG });
  const ops = table(page, "Ops");
  const isInSight = () => ops.evaluate((frame) => {
    const [row, head, box] = [frame.querySelector("[aria-current]"), frame.querySelector("th"), frame].map((part) => part.getBoundingClientRect());
    return row.top >= head.bottom - 1 && row.bottom <= box.bottom + 1;
  });
  for (const [key, name] of [["End", /n2999$/], ["ArrowUp", /n2998$/], ["Home", /^n0$/]]) {
    await ops.press(key);
    await page.locator(".side > code", { hasText: name }).waitFor();
    await settled(page);
    assert(await isInSight(), key);
    assert.deepEqual(await cut(page), []);
    const heights = await ops.locator("tr.selectable").evaluateAll((rows) => rows.map((row) => row.offsetHeight));
    assert(heights.length < 50 && heights.every((height) => height === heights[0] && height > 28), String(heights));
  }
});

test("cards are paged, sorted and selected, and leave scrolling to the page", async (t) => {
  const page = await visit(t, "source=gpu=2&view=placement", PHONE);
  await drop(page, { "long.pbtxt": LONG });
  const [ops, pager] = [table(page, "Ops"), table(page, "Pages of Ops")];
  const first = () => ops.getByRole("cell").first().textContent();
  assert(await ops.evaluate((frame) => frame.scrollHeight === frame.clientHeight));
  await press(page, pager.getByRole("button", { name: "Next" }));
  assert.deepEqual([await first(), await ops.locator("tr.selectable").count()], ["n10", 10]);
  await pager.getByRole("slider").fill("50");
  await settled(page);
  assert.equal(await first(), "n500");
  await ops.press("ArrowDown");
  await page.locator(".side > code", { hasText: /^n500$/ }).waitFor();
  await ops.press("End");
  await page.locator(".side > code", { hasText: /n2999$/ }).waitFor();
  await ops.press("Home");
  await press(page, page.getByRole("button", { name: "Close details" }));
  await press(page, ops.getByRole("button", { name: "Name" }));
  assert.equal(await first(), `${SCOPE}/n1000`);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("an export of copies tells outputs apart, and marks a lower bound", async (t) => {
  const page = await visit(t, "source=gpu=2&view=placement");
  const float = 'attr { key: "T" value { type: DT_FLOAT } }';
  const shapes = 'attr { key: "_output_shapes" value { list { shape { dim { size: 2 } } shape { dim { size: -1 } } } } }';
  await drop(page, { "two.pbtxt": `node { name: "x" op: "Placeholder" device: "/cpu:0" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "two" op: "Unpack" input: "x" device: "/cpu:0" ${float} attr { key: "num" value { i: 2 } } ${shapes} }
    node { name: "sum" op: "Add" input: "two" input: "two:1" device: "/gpu:0" ${float} }` });
  assert.deepEqual(await page.locator(".copy-table tr.selectable td:first-child").allTextContents(), ["two:0", "two:1"]);
  assert.deepEqual((await save(page, ".copy-table", "CSV")).trimEnd().split("\n"), [
    "Source,From,Consumer,To,Tensor,Bytes,Output,Lower bound",
    "two,CPU:0,sum,GPU:0,float32[2],8,0,no",
    "two,CPU:0,sum,GPU:0,float32[?],4,1,yes",
  ]);
});

test("exports hold folded calls, badges and all of a shard's devices, and a failed one says so", async (t) => {
  const devices = JSON.parse(await save(await visit(t, "source=gpu=2&view=devices"), ".main", "JSON"));
  assert.deepEqual(devices.filter((row) => row.Default === "yes").map((row) => row.Host), ["/job:localhost/replica:0/task:0"]);
  const mesh = await visit(t, "source=v5p-128&view=topology&mesh=a=1,b=64&array=64,64&spec=a");
  await mesh.locator("details:has(.table-frame)").evaluateAll((folds) => folds.forEach((fold) => (fold.open = true)));
  const shards = JSON.parse(await save(mesh, ".section:has(> .section-head h2:text-is('Shards'))", "JSON"));
  assert.equal(shards[0]["Device ids"].split(" ").length, 64);

  const page = await visit(t, "source=gpu=2&view=calls");
  await press(page, page.getByRole("button", { name: /^Calls in/ }).first());
  assert.equal(await page.locator(".call-tree tr.selectable").count(), 1);
  const calls = JSON.parse(await save(page, ".call-tree", "JSON"));
  assert.deepEqual([calls.length, calls.find((call) => call.Function === "squash").Parent], [9, CLASSIFY]);
  await page.evaluate(() => (MessagePort.prototype.postMessage = () => { throw new Error("gone"); }));
  await page.locator(".call-tree button.export").first().click();
  await page.getByRole("alert").getByText("The export failed").waitFor();
});

test("a search says which of its terms finds nothing", async (t) => {
  for (const [search, said] of [
    ["view=placement&search=colour:red", /^colour: is not a key for ops\. .*reason:/],
    ["view=placement&search=op:Tanh reason:whim", /^No op has the reason whim\. .*no_kernel/],
    ["view=calls&call-search=reason:pinned", /^reason: is not a key for calls\. .*policy:/],
  ]) {
    const page = await visit(t, `source=gpu=2&${search}`);
    assert.match(await page.locator(":is(.op-table, .call-tree) [role=status]").innerText(), said);
  }
});

test("an op that moves is explained on both sides", async (t) => {
  const sides = (page) => page.locator(".op-side").allInnerTexts().then((texts) => texts.join("\n|").replace(/\s+/g, " "));
  const page = await visit(t, "source=gpu=2&view=placement&compare=gpu=1");
  await press(page, page.locator(".comparison tr.selectable", { hasText: "ArgMax" }).first());
  assert.match(await sides(page), /^On this machine .* Device GPU:1 .*\|On gpu=1 .* Device GPU:0 .*soft placement/);

  const calls = await visit(t, "source=gpu=2&view=calls");
  await press(calls, calls.locator(".call-tree tr.selectable", { hasText: "normalize" }));
  await calls.getByLabel("Policy").selectOption("multi_device");
  await settled(calls);
  await press(calls, calls.locator(".what-if tr.selectable", { hasText: "Softmax" }).first());
  assert.match(await sides(calls), /^Without the what-if There is no such op\. \|With the what-if .*Softmax/);
});

test("each checked fix can be applied, and keeps the default device", async (t) => {
  const model = (device) => `library { function { signature { name: "f" } node_def { name: "n" op: "NoOp" device: "${device}" } } }`;
  for (const [machine, device, request, label] of [
    ["CPU:0\nGPU:0\nGPU:1", "/job:localhost/replica:0/task:0/device:GPU:1", "/gpu:3", /^Use cpu=1,gpu=4/],
    [CLUSTER, worker(0, "GPU:1"), worker(1, "GPU:3"), /^Add those devices/],
  ]) {
    const page = await visit(t, "source=cpu=1&view=placement");
    await paste(page, machine);
    await drop(page, { "pinned.pbtxt": model(request) });
    await page.evaluate((more) => (location.hash += more), `&function=f&soft=off&device=${device}`);
    await settled(page);
    assert.match(await answer(page), /would refuse/);
    await press(page, page.locator(".fix-code summary"));
    await assertNoFindings(page);
    await press(page, page.getByRole("button", { name: "Copy Python" }));
    assert.match(await page.evaluate(() => navigator.clipboard.readText()), /node\.device = ""/);
    await press(page, page.getByRole("button", { name: label }));
    assert.match(await answer(page), /runs on .*GPU:3/);
    assert.equal(new URLSearchParams(new URL(page.url()).hash.slice(1)).get("device"), device);
  }
});

test("a checked fix of the other machine's error is applied there", async (t) => {
  const page = await visit(t, "source=gpu=2&view=placement");
  await drop(page, { "pinned.pbtxt": 'node { name: "n" op: "NoOp" device: "/gpu:1" }' });
  await page.evaluate(() => (location.hash += "&soft=off&compare=gpu=1"));
  await settled(page);
  await press(page, page.getByRole("button", { name: "Apply a fix on that machine…" }));
  assert.match(await answer(page), /would refuse/);
  await press(page, page.getByRole("button", { name: /^Turn soft placement on/ }));
  assert.match(await answer(page), /runs on GPU:0/);
});
