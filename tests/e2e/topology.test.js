// The Topology view of TPU slices, and the picture that it is drawn in.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";

import { BINARY, answer, assertAccessible, download, enter, launch, open, paste, serve, settled } from "./harness.js";

const [server, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([browser.close(), server.stop()]));

const show = (t, fragment, options) => open(t, browser, `${server.origin}/#view=topology&${fragment}`, options);
const device = (page, id) => page.locator(`[data-id="${id}"]`);
const fact = (page, name) => page.locator(`.side dt:text-is("${name}") + dd`).innerText();
const button = (page, name) => page.getByRole("button", { name, exact: true });
const viewBox = (page) => page.locator(".picture-stage > svg").getAttribute("viewBox");

/** The rows of a table about the mesh's axes, each as its cells. */
async function axisRows(page, title = "Mesh axes") {
  const rows = await page.locator(".section", { hasText: title }).locator("tbody tr[aria-rowindex]").allInnerTexts();
  return rows.map((row) => row.split("\t").map((cell) => cell.trim()));
}

test("v5p-128 is drawn, and two selected devices show their route", async (t) => {
  const page = await show(t, "source=v5p-128");
  assert.match(await answer(page), /v5p:4x4x4 .* 64 devices on 16 hosts. It wraps around in x, y and z/);
  assert.equal(await page.locator("[data-id]").count(), 64);
  await device(page, 2).click();
  assert.deepEqual([await fact(page, "Index in jax.devices()"), await fact(page, "Coordinates")], ["4", "(2,0,0)"]);
  await device(page, 63).click({ modifiers: ["Shift"] });
  assert.equal(await fact(page, "Route"), "1 in +x, then 1 in −y (wrapping around), then 1 in −z (wrapping around)");
  await assertAccessible(page);
});

test("a mesh is typed, costed and linked to its logical picture, and Back undoes it", async (t) => {
  const page = await show(t, "source=v5e:4x4");
  await enter(page, "Mesh", "data=4,model=-1");
  await device(page, "m6").click();
  assert.equal(await fact(page, "Mesh index"), "data=1, model=2");
  assert.match(await page.locator(".picture-legend").innerText(), /its ring on data\s+its ring on model/);
  await enter(page, "Estimate times for", "32MiB");
  assert.deepEqual((await axisRows(page))[1], ["model", "4", "3", "1", "line along x"]);
  assert.deepEqual((await axisRows(page, "Estimated times"))[1].slice(0, 3), ["model", "4", "559 µs"]);
  await assertAccessible(page);
  await page.goBack();
  await page.goBack();
  await settled(page);
  assert.match(await answer(page), /^The slice v5e:4x4/);
  await page.locator(".toolbar .chip").first().click();
  await settled(page);
  assert.notEqual((await axisRows(page)).length, 0);
});

test("a refusal offers shapes that fit, and unusable text keeps the last picture", async (t) => {
  const page = await show(t, "source=v5p-128&mesh=8,8");
  assert.equal(await settled(page), "ready");
  assert.equal(await device(page, "m0").count(), 0);
  await assertAccessible(page);
  await page.locator(".diagnostic").getByRole("button", { name: "4,16" }).click();
  await device(page, "m0").waitFor();
  assert.equal(await enter(page, "Mesh", "four by four"), "error");
  assert.equal(await device(page, "m0").count(), 1);
});

test("the better layout stands beside JAX's, with Python to copy", async (t) => {
  const page = await show(t, "source=v5e:8x8&mesh=data=8,model=8");
  await page.getByLabel("Find a better layout").check();
  await device(page, "b63").waitFor();
  const hops = (await axisRows(page)).map((row) => [row[0], row[2], Number(row[3])]);
  assert.deepEqual(hops[2], ["model", "JAX", 7]);
  assert(hops[3][1] === "Optimised" && hops[3][2] <= 2, String(hops));
  await button(page, "Copy Python").click();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /Mesh\(/);
});

test("an array's shards and TensorFlow's replicas colour the slice", async (t) => {
  const page = await show(t, "source=v5e:4x4&mesh=data=4,model=4&array=8192,4096&dtype=bfloat16&spec=P('data',None)");
  assert.match(await answer(page), /16 MiB/);
  await device(page, 6).click();
  assert.equal(await fact(page, "Shard"), "[2048:4096, :], 16 MiB");
  await page.getByText("TensorFlow replicas").click();
  await enter(page, "Computation shape", "2,2,1,1");
  await enter(page, "Replicas", "4");
  assert.match(await page.locator(".picture-legend").innerText(), /replica 3/);
});

test("the keyboard moves, selects and zooms", async (t) => {
  const page = await show(t, "source=v5e:4x4");
  const fitted = await viewBox(page);
  await page.locator(".picture-stage").focus();
  for (const key of ["ArrowRight", "ArrowRight", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.equal(await fact(page, "Id"), "5");
  for (const key of ["ArrowRight", "ArrowDown", "Shift+Enter", "+"]) await page.keyboard.press(key);
  assert.equal(await fact(page, "Chips"), "(1,1,0) → (2,1,0) → (2,2,0)");
  assert.notEqual(await viewBox(page), fitted);
  for (const key of ["0", "Escape"]) await page.keyboard.press(key);
  assert.deepEqual([await viewBox(page), await fact(page, "Hosts")], [fitted, "4"]);
});

test("the wheel scrolls the page unless Ctrl is held, and dragging turns a 3D slice", async (t) => {
  const page = await show(t, "source=v5p-128&projection=3d", { viewport: { width: 1280, height: 600 } });
  const fitted = await viewBox(page);
  await page.locator(".picture-stage").hover();
  await page.mouse.wheel(0, 60);
  await page.waitForFunction(() => scrollY > 0);
  assert.equal(await viewBox(page), fitted);
  const before = await device(page, 0).getAttribute("x");
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -60);
  await page.keyboard.up("Control");
  await page.locator(".picture-stage.moved").waitFor();
  await page.mouse.down();
  await page.mouse.move(300, 300, { steps: 3 });
  await page.mouse.up();
  assert.notEqual(await device(page, 0).getAttribute("x"), before);
});

test("the exported SVG is the command line's, and the PNG is twice its size", async (t) => {
  const folder = mkdtempSync(path.join(tmpdir(), "device-explorer-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const file = path.join(folder, "mesh.svg");
  execFileSync(BINARY, ["mesh", "v5p-128", "--shape", "data=4,model=16", "--svg", file]);
  const page = await show(t, "source=v5p-128&mesh=data=4,model=16");
  const svg = String(await download(page, button(page, "Save as SVG")));
  assert.equal(svg, readFileSync(file, "utf8"));
  const png = await download(page, button(page, "Save as PNG"));
  assert.equal(png.readUInt32BE(16), 2 * Number(svg.match(/width="(\d+)"/)[1]));
});

test("a pasted JAX list asks for its generation", async (t) => {
  const page = await show(t, "source=v5p-128");
  const entry = (id) => `TpuDevice(id=${id}, process_index=0, coords=(${id % 2},${id >> 1},0), core_on_chip=0)`;
  await paste(page, `[${[0, 1, 2, 3].map(entry).join(", ")}]`);
  assert.equal(await fact(page, "Kind"), "unknown");
  await button(page, "v5e").click();
  await settled(page);
  assert.equal(await fact(page, "Kind"), "TPU v5 lite");
});

test("a whole pod goes on a canvas, where its devices can still be found", async (t) => {
  const page = await show(t, "source=v5p:16x20x28");
  await page.waitForFunction(() => {
    const canvas = document.querySelector("device-explorer").shadowRoot.querySelector("canvas.upper");
    return canvas?.width > 300 && canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  });
  await enter(page, "Find", "15,19,27");
  assert.equal(await fact(page, "Id"), "8959");
});
