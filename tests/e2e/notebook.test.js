// Reports, the widget and `serve` in a real JupyterLab, reached as a hub's user would: by a host name, under a base path.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";

import { ROOT, answer, findProgram, launch, newTab, serve, serveFiles, settled } from "./harness.js";
import { command, environment, kernelIsIdle, runCell, startJupyter } from "./jupyter.js";

const [HOST, BASE] = ["hub.test", "/user/ada/"];
const GPU = "/job:localhost/replica:0/task:0/device:GPU:";

const folder = mkdtempSync(path.join(tmpdir(), "device-explorer-"));
for (const inputs of ["docs/samples", "www/examples"]) cpSync(path.join(ROOT, inputs), folder, { recursive: true });
const [browser, lab] = await Promise.all([launch("--no-proxy-server", `--host-resolver-rules=MAP ${HOST} 127.0.0.1`), startJupyter(folder, BASE)]);
const hub = `http://${HOST}:${lab.port}`;
after(async () => {
  await browser.close();
  await lab.stop();
  rmSync(folder, { recursive: true });
});

/** A tab that closes with test `t`, which fails if it asked any origin but the hub. */
async function tab(t) {
  const page = await newTab(browser, { hosts: [HOST], viewport: { width: 1280, height: 1000 } });
  const hosts = new Set();
  const note = (request) => /^(http|ws)/.test(request.url()) && hosts.add(new URL(request.url()).host);
  page.context().on("request", note);
  page.on("websocket", note);
  t.after(async () => {
    await page.context().close();
    assert.deepEqual([...hosts], [new URL(hub).host]);
  });
  return page;
}

/** JupyterLab draws only the cells that are nearly in sight. */
async function outputOf(page, source) {
  const index = await page.evaluate(async (source) => {
    const notebook = globalThis.jupyterapp.shell.currentWidget.content;
    const index = notebook.widgets.findIndex((cell) => cell.model.type === "code" && cell.model.sharedModel.source.includes(source));
    await notebook.scrollToItem((notebook.activeCellIndex = index), "start");
    return index;
  }, source);
  return page.locator(`.jp-Cell[data-windowed-list-index="${index}"] .jp-OutputArea`);
}

async function drawn(page, within) {
  const element = within.locator("device-explorer");
  await element.scrollIntoViewIfNeeded();
  assert.equal(await settled(page, element), "ready", await element.evaluate((element) => element.shadowRoot.textContent));
  return element;
}

const printed = async (page, code) => (await (await runCell(page, code)).locator("pre").innerText()).trim();

test("the example notebook runs in JupyterLab, and asks no other origin", async (t) => {
  const page = await tab(t);
  await page.addInitScript(() => {
    const { compile } = WebAssembly;
    WebAssembly.compile = (bytes) => ((globalThis.compilations = (globalThis.compilations ?? 0) + 1), compile(bytes));
  });
  await page.goto(`${hub}${BASE}lab/tree/tour.ipynb?token=${lab.token}`);
  await kernelIsIdle(page);
  await command(page, "notebook:run-all-cells");
  const gpus = async () => drawn(page, await outputOf(page, 'de.show("dgx-h100"'));

  await t.test("a report has its sentence, its picture and its table", async () => {
    const report = await outputOf(page, "de.mesh(");
    await report.getByText("JAX lays the 4x4 mesh on v5e:4x4").waitFor();
    assert((await report.locator("img").evaluate((image) => image.decode().then(() => image.naturalHeight))) > 100);
    await report.locator("table").first().waitFor();
  });

  await t.test("widgets draw from one compilation, and a JAX program reaches the worker", async () => {
    assert.match(await answer(await gpus()), /^8 × NVIDIA H100/);
    assert.match(await answer(await drawn(page, await outputOf(page, "program=compiled"))), /jit_step.* 16 devices .*v5e:4x4/);
    assert.equal(await page.evaluate(() => globalThis.compilations), 1);
    assert(page.workers().length > 0);
  });

  await t.test("Python reads the selection, and keys stay in the widget", async () => {
    const cells = () => page.evaluate(() => globalThis.jupyterapp.shell.currentWidget.content.widgets.length);
    await runCell(page, 'seen = []\nwidget.observe(lambda change: seen.append(change.new), "selection")');
    const [before, element] = [await cells(), await gpus()];
    await element.locator(".picture-stage").first().click({ position: { x: 2, y: 2 } });
    for (const key of ["x", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    await settled(page, element);
    assert.equal(await cells(), before);
    assert.match(await printed(page, "print(seen == [widget.selection], widget.selection)"), /^True {'devices': \['\S+GPU:\d'\], 'node': None}$/);
  });

  await t.test("a second view has the selection, and both follow Python", async () => {
    const second = await drawn(page, await runCell(page, "widget"));
    assert.match(await second.getAttribute("selected"), /GPU:\d$/);
    await runCell(page, `widget.selection = {"devices": ["${GPU}5"]}`);
    for (const element of [second, await gpus()]) await element.and(page.locator(`[selected="${GPU}5"]`)).waitFor({ state: "attached" });
  });

  await t.test("it follows JupyterLab's theme", async () => {
    assert.equal(await (await gpus()).getAttribute("theme"), "light");
    await command(page, "apputils:change-theme", { theme: "JupyterLab Dark" });
    await (await gpus()).and(page.locator("[theme=dark]")).waitFor();
  });

  await t.test("it takes shapes, listings, models and logs", async () => {
    const cases = {
      '"v5p-128", shape={"data": 4, "model": 16}, optimize=False': /4x16 mesh/,
      '"gpus-matrix.txt", view="topology"': /^3 GPUs/,
      '"local"': /1 CPU/,
      '"cpu=1,gpu=2", model="towers.pb"': /ops/,
      'log=open("out-of-memory.txt").read()': /memory/,
    };
    for (const [args, expected] of Object.entries(cases)) {
      assert.match(await answer(await drawn(page, await runCell(page, `de.show(${args})`))), expected, args);
    }
  });

  await t.test("it comes back after a reload, with its selection", async () => {
    await command(page, "docmanager:save");
    await page.reload();
    await kernelIsIdle(page);
    assert.equal(await (await gpus()).getAttribute("selected"), `${GPU}5`);
  });
});

test("a report survives an export by nbconvert", async (t) => {
  cpSync(path.join(ROOT, "docs/samples/tour.ipynb"), path.join(folder, "export.ipynb"));
  execFileSync("jupyter-nbconvert", ["--execute", "--to=html", "--log-level=ERROR", "export.ipynb"], { cwd: folder, env: environment(folder) });
  const files = await serveFiles({ folders: { "/": folder } });
  t.after(files.stop);
  // The template's own scripts come from a CDN. A report needs none.
  const page = await newTab(browser, { javaScriptEnabled: false });
  t.after(() => page.context().close());
  await page.goto(`${files.origin}/export.html`);
  const report = page.locator(".device-explorer-report", { hasText: "JAX lays the 4x4 mesh" });
  assert((await report.locator("img").boundingBox()).height > 100);
  await page.getByText(/In one step of jit_step/).first().waitFor();
});

test("`show` names a mistaken keyword or input, and the extra that it needs", () => {
  const python = path.join(path.dirname(findProgram("jupyter-lab")), "python");
  const refusal = (code) => {
    const script = `import sys, device_explorer as de\ntry: ${code}\nexcept (de.InputError, ImportError) as error: print(error)`;
    return execFileSync(python, ["-c", script], { cwd: folder, env: environment(folder), encoding: "utf8" });
  };
  assert.match(refusal('de.show("v5p-128", veiw="topology")'), /no keyword `veiw`\n hint: did you mean `view`/);
  assert.match(refusal('de.show(model="missing.pb")'), /missing\.pb/);
  assert.match(refusal('de.show("v5p-127")'), /v5p-127/);
  assert.match(refusal("de.show(shape=object())"), /cannot be of type object/);
  assert.match(refusal('sys.modules["anywidget"] = None; de.show()'), /extra `widget`: pip install anywidget/);
});

test("`serve` works through jupyter-server-proxy, and still needs its token", async (t) => {
  const [server, unnamed] = await Promise.all([serve([path.join(folder, "towers.pb"), "--allow-origin", hub]), serve()]);
  t.after(() => Promise.all([server.stop(), unnamed.stop()]));
  const through = ({ origin }) => `${hub}${BASE}proxy/${new URL(origin).port}/`;
  const page = await tab(t);
  await page.goto(`${hub}${BASE}api/me?token=${lab.token}`);

  assert.equal((await page.goto(through(unnamed))).status(), 403);
  for (const path of ["bridge", "model", "model?token=wrong"]) assert.equal((await page.goto(through(server) + path)).status(), 401, path);
  await page.goto(`${through(server)}#token=not-the-right-token`);
  await page.getByText("does not accept this token").first().waitFor();

  await page.goto("about:blank");
  page.problems = [];
  await page.goto(`${through(server)}#token=${server.token}`);
  await page.getByText("All 40 ops run on CPU:0").waitFor();
  assert.deepEqual(page.workers().map((worker) => worker.url()), [`${through(server)}lib/worker.js`]);
  assert(!page.url().includes(server.token));
  await page.reload();
  await page.locator(".bridge-status[data-state=connected]").waitFor();
  assert.deepEqual(page.problems, []);
});
