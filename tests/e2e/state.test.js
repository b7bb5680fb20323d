// A setting lives as long as its owner, an old answer says so, and an action is about what the user means.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { answer, assertAccessible, drop, enter, launch, open, paste, press, serve, settled } from "./harness.js";
import { JAX_DEVICES, MATRIX, MESH_ERROR, cluster } from "./samples.js";

const [browser, server] = await Promise.all([launch(), serve()]);
after(() => Promise.all([browser.close(), server.stop()]));

const CLASSIFY = "StatefulPartitionedCall/classify/StatefulPartitionedCall";
const at = (t, fragment) => open(t, browser, `${server.origin}/#${fragment}`);
const hash = (page) => new URL(page.url()).hash;
const field = (page, label) => page.getByLabel(label, { exact: true });
const alert = (page) => page.locator(".body [role=alert] .diagnostic").innerText();

async function name(page, machine) {
  await page.locator(".intake > input").fill(machine);
  await page.keyboard.press("Enter");
  return settled(page);
}

test("settings go with their machine, and Back brings both again", async (t) => {
  const page = await at(t, "source=dgx-1&view=devices&device-filter=GPU");
  await press(page, "Topology");
  await enter(page, "CUDA_VISIBLE_DEVICES", "3,0");
  await name(page, "dgx-h100");
  assert.equal(await field(page, "CUDA_VISIBLE_DEVICES").inputValue(), "");
  await press(page, "Devices");
  assert.equal(await field(page, "Filter").inputValue(), "");
  await page.goBack();
  await page.goBack();
  await page.reload();
  await settled(page);
  assert.equal(await field(page, "CUDA_VISIBLE_DEVICES").inputValue(), "3,0");
  await press(page, "Devices");
  assert.equal(await field(page, "Filter").inputValue(), "GPU");

  const slices = await at(t, "source=v5e:4x4&slices=2&view=topology&mesh=4,4&dcn-shape=2,1");
  assert.deepEqual([await name(slices, "v5p-128"), hash(slices)], ["ready", "#source=v5p-128&view=topology"]);
});

test("after a bad mesh the answer is marked as old, and nothing of it can be copied", async (t) => {
  const page = await at(t, "source=v5e:8x8&view=topology&mesh=8,8&optimize=on");
  const ways = page.getByRole("button", { name: /Copy Python|CSV|Save as SVG/ });
  assert.equal(await ways.count(), 3);
  assert.equal(await enter(page, "Mesh", "8,eight"), "error");
  assert.match(await alert(page), /eight.*out of date/s);
  assert.deepEqual([await ways.count(), await field(page, "Mesh").getAttribute("aria-invalid")], [0, "true"]);
  await assertAccessible(page);
  assert.equal(await press(page, "Undo"), "ready");
  assert.deepEqual([await ways.count(), await field(page, "Mesh").inputValue()], [3, "8,8"]);
});

for (const [label, text, link] of [["Estimate times for", "lots", "size=lots"], ["Slices", "two", "slices=two"], ["DCN shape", "x", "dcn-shape=x"]]) {
  test(`a bad ${label} keeps its field, with the message beside it`, async (t) => {
    const page = await at(t, "source=v5e:4x4&view=topology&slices=2&mesh=4,4&dcn-shape=2,1");
    assert.equal(await enter(page, label, text), "error");
    assert(await field(page, label).evaluate((input) => input.matches(":focus[aria-invalid]")));
    assert.doesNotMatch(await alert(page), /--/);
    const [controls, message] = await Promise.all([".torus-folds", ".body [role=alert] .diagnostic"].map((it) => page.locator(it).boundingBox()));
    const gap = message.y - (controls.y + controls.height);
    assert(gap >= 0 && gap < 30, `${gap} px under the controls`);
    const linked = await at(t, `source=v5e:4x4&view=topology&mesh=4,4&${link}`);
    assert.equal(await field(linked, label).inputValue(), text);
  });
}

test("the generation of a JAX device list can be changed afterwards", async (t) => {
  const page = await at(t, "");
  await paste(page, JAX_DEVICES);
  await press(page, "v5e");
  await page.getByLabel("Generation").selectOption("v6e");
  await settled(page);
  assert.match(await answer(page), /v6e/);
});

test("a what-if stays when a body is opened and closed", async (t) => {
  const page = await at(t, `source=gpu=2&view=calls&call=${CLASSIFY}/squash&policy=multi_device`);
  await page.locator(".call-tree tr.selectable", { hasText: "normalize" }).click();
  await press(page, "Open its body");
  assert.match(await page.locator(".what-if").innerText(), /squash.*multi_device/s);
  assert.match(await page.locator(".op-table").innerText(), /Softmax/);
  await press(page, "Back to its caller");
  assert.match(await page.locator(".what-if").innerText(), /Tanh/);
});

test("a switch keeps the default device where the machine has it, and says so where not", async (t) => {
  const page = await at(t, "source=gpu=2&view=placement&device=/job:localhost/replica:0/task:0/device:GPU:1&compare=gpu=4");
  await press(page, "Switch to it");
  assert.match(hash(page), /^#source=gpu=4&view=placement&device=.*GPU:1$/);
  await enter(page, "Compare with", "gpu=1");
  await press(page, "Switch to it");
  assert.equal(hash(page), "#source=gpu=1&view=placement");
  assert.match(await page.locator(".notices").innerText(), /gpu=1 has no GPU:1/);
});

test("a text that finds no device gets a message, which goes with the next selection", async (t) => {
  const page = await at(t, "source=v5e:4x4&view=topology");
  await enter(page, "Find", "5");
  await enter(page, "Route to", "nowhere");
  assert.match(await alert(page), /nowhere/);
  await page.locator('[data-id="2"]').click();
  await page.locator(".side .diagnostic").waitFor({ state: "detached" });
});

test("the mesh of an error asks for its machine", async (t) => {
  const page = await at(t, "source=dgx-1");
  await paste(page, MESH_ERROR);
  await press(page, "Lay mesh 2,4 on a machine…");
  await page.locator("dialog textarea").fill("v5e:2x4");
  await press(page, "Use it");
  assert.equal(hash(page), "#source=v5e:2x4&view=topology&mesh=2,4");
});

test("Topology shows the host that was picked in Devices", async (t) => {
  const page = await at(t, "");
  const host = async () => (await press(page, "Topology"), page.getByRole("combobox", { name: "Host" }).inputValue());
  await drop(page, { "cluster.txt": cluster(6, 4) });
  await press(page, "1 host");
  assert.equal(await host(), "4");
  await press(page, "Devices");
  await press(page, "Show all");
  await press(page, "node2");
  assert.equal(await host(), "2");
});

test("an example replaces only what its view shows", async (t) => {
  const page = await at(t, "");
  await paste(page, MATRIX);
  await page.getByLabel("Examples").selectOption({ label: "What does this error mean?" });
  await press(page, "Topology");
  assert.match(await answer(page), /PHB/);
});
