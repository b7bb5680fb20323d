// The Program view: from a dropped dump to the costliest line and its links, other machines, comparing and sharing.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";

import {
  BINARY, answer, assertAccessible, download, drop, dropFromDisk, enter, folderOf, launch, open, paste, press, serve, serveFiles, settled,
} from "./harness.js";
import { MATRIX, example } from "./samples.js";

const [server, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([browser.close(), server.stop()]));

/** The example's files, by their names. */
const DUMP = Object.fromEntries(String(gunzipSync(example("transformer-step.hlo.gz"))).split("\x1c").slice(1).map((part) => part.split(/\n(.*)/s)));
const TEXT = Object.entries(DUMP).find(([name]) => name.endsWith("after_optimizations.txt"))[1];
/** The same step with half as many layers. */
const SHALLOW = TEXT.replaceAll('"known_trip_count":{"n":"24"}', '"known_trip_count":{"n":"12"}');

const at = (t, fragment) => open(t, browser, `${server.origin}/#${fragment}`);
const rows = (page, table) => page.locator(`.program-${table} tr.selectable`);
const details = async (page) => (await page.getByRole("group", { name: "Details" }).innerText()).replace(/\s+/g, " ");
const legend = async (page) => (await page.locator(".picture-legend").innerText()).replace(/\s+/g, " ");
const shown = (page) => page.locator(".program").innerText();
const command = (...args) => JSON.parse(execFileSync(BINARY, ["program", ...args, "--json"]));

async function select(page, row) {
  await row.click();
  await settled(page);
}

async function links(page) {
  return JSON.parse(await download(page, page.locator(".program-links").getByRole("button", { name: "JSON" })));
}

/** A dump as XLA leaves it: with a smaller module, here a broken one, and many files that are not needed. */
function dumpFolder(t) {
  const files = { ...DUMP, "module_0001.jit_abc123.cpu_after_optimizations.txt": "HloModule jit_abc123, is_sched", flagfile: "--abc123" };
  for (let index = 0; index < 200; index++) files[`module_0000.jit_train_step.kernel_${index}.ll`] = "abc123";
  return path.join(folderOf(t, Object.fromEntries(Object.entries(files).map(([name, text]) => [`dump/${name}`, text]))), "dump");
}

async function dropFolder(page, folder) {
  await dropFromDisk(page, folder);
  await page.getByRole("group", { name: "Program", exact: true }).waitFor();
  await settled(page);
}

test("a dropped dump folder leads to the costliest line and its links", async (t) => {
  const [page, folder] = [await at(t, "view=devices"), dumpFolder(t)];
  await dropFolder(page, folder);
  assert.equal(await answer(page), command(folder).summary);
  assert.match(await shown(page), /is for 16 devices, but the machine has 2 devices, so there are no links and no times.*largest of 2 modules/s);

  await press(page, "v5e:4x4");
  const report = command(folder, "--devices", "v5e:4x4");
  assert.equal(await answer(page), report.summary);
  const byLink = (all) => Object.fromEntries(all.map(([from, to, bytes]) => [`${from} ${to}`, bytes]));
  const listed = (await links(page)).map((it) => [it["From device"], it["To device"], it.Carries]);
  assert.deepEqual(byLink(listed), byLink(report.layout.links.map(({ from, to, bytes }) => [from, to, bytes])));

  // The gradient of the replicated embedding is summed along `data`, which runs down the columns of this slice.
  assert.match(await rows(page, "shares").first().innerText(), /^example\.py:63\sall-reduce\sdata/);
  await press(page, "example.py:63", page.locator(".answer"));
  assert.equal(await rows(page, "shares").first().getAttribute("aria-current"), "true");
  assert.match(await details(page), /^example\.py:63 .*24 used; the busiest carries 2\.93 GiB Groups g0: 0 4 8 12 g1: 1 5 9 13 /);
  assert.match(await legend(page), /^2\.93 GiB group g0 group g1 group g2 group g3 /);
  const lit = await links(page);
  assert.deepEqual([lit.length, lit.filter((it) => Math.abs(it["From device"] - it["To device"]) !== 4)], [24, []]);
  await assertAccessible(page);

  await select(page, rows(page, "parameters").filter({ hasText: "tokens" }));
  assert.match(await details(page), /^tokens .*Shards 4, each on 4 devices/);
  assert.match(await legend(page), /^s0 \[0:4, :\] s1 \[4:8, :\] /);
  await press(page, "Close details");
  assert.match(await details(page), /^jit_train_step/);
});

test("two programs are compared, swapped and parted", async (t) => {
  const page = await at(t, "view=program");
  await paste(page, TEXT);
  await enter(page, "Mesh", "data=4,model=4");
  await press(page, "Compare with an older program…");
  await drop(page, { "cards.txt": MATRIX });
  assert.match(await page.locator("dialog [role=alert]").innerText(), /cards\.txt.*listing of devices/);
  await drop(page, { "shallow.hlo.gz": gzipSync(SHALLOW) });
  const changes = () => page.getByRole("group", { name: /^Changes/ }).innerText();
  assert.match(await answer(page), /11\.9 GiB.*sends what the old program did not/);
  assert.match(await changes(), /example\.py:59\sall-reduce\s\w+\s1\.41 GiB\s2\.81 GiB/);

  await press(page, "Swap");
  assert.doesNotMatch(await answer(page), /11\.9 GiB|But/);
  assert.match(await changes(), /example\.py:59\sall-reduce\s\w+\s2\.81 GiB\s1\.41 GiB/);
  assert.match(page.url(), /program=@\d+:shallow\.hlo\.gz&against=@\d+:pasted\+program&mesh=data=4,model=4$/);
  await press(page, "Stop comparing");
  assert.doesNotMatch(await shown(page), /Changes/);

  await drop(page, { "new.hlo": TEXT, "old.hlo": SHALLOW });
  assert.match(page.url(), /program=@\d+:new\.hlo&against=@\d+:old\.hlo$/);
});

test("the example opens on a machine that fits, and says so where that is not the open one", async (t) => {
  for (const address of [server.origin, server.url]) {
    const page = await open(t, browser, address);
    await press(page, "Program");
    assert.match(await shown(page), /On v5e:4x4 that takes.*the example is laid on v5e:4x4 instead/s);
  }
});

test("the machine and the layout change in place, and keep the selection", async (t) => {
  const page = await at(t, "view=program&group-by=axis&row=axis:model");
  const table = await page.locator(".program-shares table").elementHandle();
  await page.getByRole("combobox", { name: "Machine" }).selectOption("dgx-h100");
  await settled(page);
  assert.doesNotMatch(await answer(page), /estimated/);
  await press(page, "2 hosts of dgx-h100");
  assert.match(await details(page), /^Along model .*Links 16 used(?!.*Network)/);
  await enter(page, "DCN shape", "1,2");
  assert.match(await details(page), /^Along model .*Network links 16 used/);
  await enter(page, "DCN shape", "");

  await paste(page, "v5e:2x4");
  await page.locator(".intake > input").press("Enter");
  await press(page, "2 slices of v5e:2x4");
  assert.match(await answer(page), /On 2 slices of v5e:2x4 that takes/);
  const before = await answer(page);
  await page.getByLabel("Find a better layout").check();
  await settled(page);
  assert.notEqual(await answer(page), before);
  assert.match(await shown(page), /Optimised layout.*Python for this mesh.*Mesh\(/s);
  assert(await table.evaluate((node) => node.isConnected));
});

test("a refused program or mesh leaves the answer where it was", async (t) => {
  const page = await at(t, "view=program");
  await drop(page, { "step.hlo": TEXT });
  const [address, before] = [page.url(), await answer(page)];
  const refusals = [
    [TEXT.slice(0, TEXT.length >> 1), /cut/],
    ["module @jit_f {\n  func.func public @main() {\n    stablehlo.return\n  }\n}\n", /StableHLO/],
    [Object.values(DUMP)[0], /not been compiled/],
  ];
  for (const [text, why] of refusals) {
    await drop(page, { "other.txt": text });
    assert.match(await page.locator(".notices").innerText(), why);
    assert.deepEqual([page.url(), await answer(page)], [address, before]);
  }
  assert.equal(await enter(page, "Mesh", "3,3"), "error");
  assert.match(await page.locator(".program.old").innerText(), /compiled for 16 devices, but the mesh has 9/);
  assert.equal(await press(page, "Undo"), "ready");

  await page.reload();
  assert.equal(await settled(page), "error");
  await press(page, "Remove step.hlo");
  assert.match(await shown(page), /This is an example/);
});

test("by keyboard: a folder is chosen, and a row is selected and cleared", async (t) => {
  const page = await at(t, "view=program");
  await page.locator("input[webkitdirectory]").setInputFiles(dumpFolder(t));
  await page.getByRole("button", { name: "Remove dump" }).waitFor();
  await settled(page);
  const table = page.locator(".program-shares .table-frame");
  for (const key of ["ArrowDown", "ArrowDown"]) await table.press(key);
  await settled(page);
  assert.match(await details(page), /^example\.py:59/);
  assert(await table.evaluate((node) => node.matches(":focus")));
  await page.locator(".picture-stage").press("ArrowRight");
  assert.match(await page.locator(".picture-tooltip").innerText(), /Device 0.*group g0.*sends .* to device 1/s);
  await page.keyboard.press("Escape");
  await settled(page);
  assert.match(await details(page), /^jit_train_step/);
});

test("a program on another origin is fetched only once the user agrees", async (t) => {
  const elsewhere = await serveFiles({ pages: { "/a.hlo": TEXT, "/b.hlo": SHALLOW }, headers: { "access-control-allow-origin": "*" } });
  t.after(elsewhere.stop);
  const page = await at(t, `program=${elsewhere.origin}/a.hlo&against=${elsewhere.origin}/b.hlo`);
  assert.deepEqual(elsewhere.requests, []);
  await press(page, "Fetch the program");
  assert.match(await answer(page), /sends what the old program did not/);
  await enter(page, "Mesh", "4,4");
  assert.deepEqual(elsewhere.requests, ["/a.hlo", "/b.hlo"]);
});

test("the HTML file shows the same, and holds nothing else of the dump", async (t) => {
  const [page, folder] = [await at(t, "source=v4-32&view=program"), dumpFolder(t)];
  await dropFolder(page, folder);
  await select(page, rows(page, "parameters").nth(1));
  const expected = [await answer(page), await details(page)];
  await press(page, "Share…");
  assert.match(await page.getByRole("group", { name: "Link", exact: true }).innerText(), /dump does not fit/);
  const [saved, written, picture] = ["saved.html", "written.html", "links.svg"].map((name) => path.join(folderOf(t), name));
  writeFileSync(saved, await download(page, page.getByRole("button", { name: "Save as HTML" })));
  command(folder, "--devices", "v4-32", "--html", written, "--svg", picture);
  assert.match(readFileSync(picture, "utf8"), /What jit_train_step sends.*>6\.3 GiB</s);

  const inputs = [saved, written].map((file) => String(gunzipSync(Buffer.from(/inputs\/1">([^<]*)/.exec(readFileSync(file, "utf8"))[1], "base64"))));
  assert.deepEqual(inputs.map((text) => [text.split("\x1c").length - 1, /abc123|dump\//.test(text)]), [[3, false], [3, false]]);
  const copy = await open(t, browser, pathToFileURL(saved).href);
  assert.deepEqual([await answer(copy), await details(copy)], expected);
});
