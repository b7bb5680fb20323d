// A link, the embed code and the HTML file hold what the view shows, and nothing else.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gunzipSync, inflateRawSync } from "node:zlib";

import { BINARY, answer, assertAccessible, copied, download, drop, enter, folderOf, launch, newTab, open, paste, press, serve, serveFiles, settled } from "./harness.js";
import { CARDS, MATRIX, MESH_ERROR, cluster, example, savedViews } from "./samples.js";

const [browser, server] = await Promise.all([launch(), serve()]);
after(() => Promise.all([browser.close(), server.stop()]));

const TOKEN = "export HUB_TOKEN=abc123\n";
const at = (t, fragment) => open(t, browser, `${server.origin}/#${fragment}`);
const way = (page, name) => page.locator("dialog").getByRole("group", { name, exact: true });

/** The texts that an address carries. */
function carried(address) {
  const params = new URLSearchParams(new URL(address).hash.slice(1));
  const values = ["listing", "log", "compare-listing"].flatMap((key) => params.get(key)?.split("|") ?? []);
  return values.map((value) => inflateRawSync(Buffer.from(value.split(":")[0], "base64url"))).join("");
}

/** The inputs inside an HTML file. */
const inputsOf = (html) => [...String(html).matchAll(/data-path="inputs\/\d+">([^<]*)/g)].map(([, base64]) => gunzipSync(Buffer.from(base64, "base64")));

async function saved(t, page) {
  await press(page, "Share…");
  const file = path.join(folderOf(t), "view.html");
  writeFileSync(file, await download(page, page.getByRole("button", { name: "Save as HTML" })));
  return file;
}

/** Opens a file from disk in a tab that fails the test if it asks for anything else. */
async function openFile(t, file) {
  const [page, url] = [await newTab(browser), pathToFileURL(file).href];
  page.context().on("request", (request) => request.url() !== url && !/^(blob|data):/.test(request.url()) && page.problems.push(request.url()));
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(page.problems, []);
  });
  await page.goto(url);
  assert.equal(await settled(page), "ready");
  return page;
}

test("neither the address, the link, the embed code nor the file has an earlier paste or an unread line", async (t) => {
  const page = await at(t, "");
  await paste(page, TOKEN + MESH_ERROR);
  assert.equal(carried(page.url()), `\n${MESH_ERROR}`);
  await paste(page, CARDS);
  await paste(page, TOKEN + MATRIX);
  const [link, code] = [await copied(page, "Copy link"), await copied(page, "Copy embed code")];
  const machine = execFileSync(BINARY, ["snapshot", "-"], { input: MATRIX, encoding: "utf8" }).trim();
  assert.deepEqual([carried(page.url()), carried(link)], [machine, machine]);
  assert.deepEqual([...code.matchAll(/<device-explorer (.*)>/g)][0][1].match(/[\w-]+(?==")/g), ["listing", "view"]);
  assert.equal(await answer(await open(t, browser, link)), await answer(page));

  assert.deepEqual(inputsOf(readFileSync(await saved(t, page))).map(String), [machine]);
  const shown = await page.locator("dialog").innerText();
  assert(shown.includes("PHB") && !shown.includes("abc123"), shown);
  for (const colorScheme of ["dark", "light"]) await page.emulateMedia({ colorScheme }).then(() => settled(page)).then(() => assertAccessible(page));
});

test("two listings, a comparison and a sort travel in the link", async (t) => {
  const page = await at(t, "view=placement&model=example:towers.pb");
  await drop(page, { "cards.txt": CARDS, "matrix.txt": MATRIX });
  await enter(page, "Compare with", "cpu=1");
  await press(page, "Op", page.locator(".op-table"));
  const other = await open(t, browser, await copied(page, "Copy link"));
  assert.equal(await other.locator(".body").innerText(), await page.locator(".body").innerText());
});

test("under `serve` the dialog says who can open a link and what to host, and the embed code then works", async (t) => {
  const page = await open(t, browser, server.url);
  const code = await copied(page, "Copy embed code");
  await press(page, "Share…");
  assert.match(await way(page, "Link").innerText(), /only on this computer.*HTML file/s);
  assert.match(await way(page, "Embed code").innerText(), /device-explorer site explorer/);

  const [folder, pages] = [folderOf(t), { "/a.html": `<link rel="icon" href="data:,">${code}` }];
  const [bare, site] = await Promise.all([serveFiles({ pages }), serveFiles({ pages, folders: { "/explorer/": folder } })]);
  t.after(() => [bare, site].forEach((it) => it.stop()));
  execFileSync(BINARY, ["site", folder]);
  assert.equal(await answer(await open(t, browser, `${site.origin}/a.html`)), await answer(page));
  const lost = await newTab(browser);
  await lost.goto(`${bare.origin}/a.html`);
  assert.match(await lost.locator("body").innerText(), /could not load/);
  await lost.context().close();
});

test("what does not fit in a link is named, and the file has it", async (t) => {
  const page = await at(t, "");
  await drop(page, { "cluster.txt": cluster(400) });
  const file = await saved(t, page);
  for (const name of ["Link", "Embed code"]) {
    assert.match(await way(page, name).innerText(), /cluster of 400 hosts does not fit/);
    assert.equal(await way(page, name).getByRole("button").count(), 0);
  }
  assert.equal(await answer(await openFile(t, file)), await answer(page));
  const elsewhere = await open(t, browser, page.url());
  assert.match(await elsewhere.locator(".body").innerText(), /cluster\.txt.*does not have the file/s);
});

test("the file of a served model has neither the token nor the weights, works, and saves itself again", async (t) => {
  const weights = "WEIGHTS!".repeat(8);
  const tensor = `tensor { dtype: DT_FLOAT tensor_shape { dim { size: 16 } } tensor_content: "${weights}" }`;
  const graph = `node { name: "w" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "value" value { ${tensor} } } }`;
  const served = await serve([path.join(folderOf(t, { "frozen.pbtxt": graph }), "frozen.pbtxt")]);
  t.after(served.stop);
  const page = await open(t, browser, served.url);
  await page.locator(".op-table").waitFor();
  const file = await saved(t, page);
  const contents = [readFileSync(file), ...inputsOf(readFileSync(file))];
  assert.deepEqual([contents.length, contents.some((it) => it.includes(served.token) || it.includes("WEIGHTS"))], [3, false]);

  const opened = await openFile(t, file);
  assert.equal(await answer(opened), await answer(page));
  assert.equal(opened.workers().length, 1);
  await press(opened, "Devices");
  assert.match(await answer(opened), /CPU/);
  await opened.goBack();
  await opened.reload();
  await settled(opened);
  assert.equal(await answer(await openFile(t, await saved(t, opened))), await answer(page));
  assert.match(await way(opened, "Link").innerText(), /does not fit|do not fit/);
});

test("the command line writes the same file as the page", async (t) => {
  const folder = folderOf(t, { "wiring.txt": TOKEN + MATRIX });
  execFileSync(BINARY, ["links", path.join(folder, "wiring.txt"), "--html", path.join(folder, "cli.html")]);
  const page = await at(t, "");
  await drop(page, { "wiring.txt": TOKEN + MATRIX });
  assert(readFileSync(await saved(t, page)).equals(readFileSync(path.join(folder, "cli.html"))));
});

test("the file of each view opens from disk with the command's answer, and markup stays text", async (t) => {
  for (const { file, shows } of savedViews(t)) {
    const page = await openFile(t, file);
    assert.match(await page.locator(".body").innerText(), shows);
    assert.equal(await page.evaluate(() => Reflect.has(globalThis, "f")), false);
    await assertAccessible(page);
  }
});

test("a saved file takes new inputs", async (t) => {
  const file = path.join(folderOf(t), "view.html");
  execFileSync(BINARY, ["devices", "gpu=2", "--html", file]);
  const page = await openFile(t, file);
  await drop(page, { "towers.pb": example("towers.pb") });
  assert.match(await answer(page), /of 40 ops/);
});
