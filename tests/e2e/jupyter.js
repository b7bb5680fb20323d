// Starts a real JupyterLab on loopback, with the Python package of this checkout, and works a notebook in it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";

import { BINARY, ROOT } from "./harness.js";

const OFFLINE = ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly"];

/** For Jupyter's programs and their kernels, which keep their settings in `home`. */
export function environment(home) {
  return { ...process.env, HOME: home, PYTHONPATH: path.join(ROOT, "python"), DEVICE_EXPLORER: BINARY, JAX_PLATFORMS: "cpu" };
}

/** It serves `folder` under the path `base`, and by any host name, as under a hub. */
export async function startJupyter(folder, base) {
  // Its question about news would cover a part of the notebook.
  const settings = path.join(folder, ".jupyter/lab/user-settings/@jupyterlab/apputils-extension");
  mkdirSync(settings, { recursive: true });
  writeFileSync(path.join(settings, "notification.jupyterlab-settings"), JSON.stringify({ fetchNews: "false" }));
  const flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser", "--ServerApp.allow_remote_access=True"];
  const child = spawn("jupyter-lab", [...flags, `--ServerApp.base_url=${base}`, ...OFFLINE], {
    cwd: folder,
    env: environment(folder),
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  for await (const line of createInterface(child.stderr)) {
    const [, port, token] = /http:\/\/127\.0\.0\.1:(\d+)\S*\/lab\?token=(\w+)/.exec(line) ?? [];
    if (!port) continue;
    child.stderr.resume();
    return { port, token, stop: () => child.kill() && exited };
  }
  assert.fail("JupyterLab did not start");
}

export const kernelIsIdle = (page) => page.getByText("Python 3 (ipykernel) | Idle").waitFor();

/** Does what a menu item does. */
export async function command(page, id, args = {}) {
  await page.evaluate(([id, args]) => globalThis.jupyterapp.commands.execute(id, args).then(() => {}), [id, args]);
}

/** Runs `code` in a new last cell, and gives that cell's output. */
export async function runCell(page, code) {
  const index = await page.evaluate((source) => {
    const notebook = globalThis.jupyterapp.shell.currentWidget.content;
    notebook.model.sharedModel.addCell({ cell_type: "code", source });
    return (notebook.activeCellIndex = notebook.widgets.length - 1);
  }, code);
  await command(page, "notebook:run-cell");
  return page.locator(`.jp-Cell[data-windowed-list-index="${index}"] .jp-OutputArea`);
}
