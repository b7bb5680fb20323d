// The npm package, installed into the empty project PROJECT. `scripts/check-install` runs this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { ROOT, answer, launch, open, serveFiles } from "../e2e/harness.js";

const project = process.env.PROJECT;

test("the API works in Node", () => {
  const script = `
    import { readFileSync } from "node:fs";
    import { place } from "device-explorer";
    console.log((await place(readFileSync(process.argv[1]), { devices: "gpu=2" })).ok);`;
  const model = path.join(ROOT, "www/examples/saved_model.pb");
  assert.equal(execFileSync("node", ["--input-type=module", "--eval", script, model], { cwd: project, encoding: "utf8" }), "true\n");
});

test("its types take right use and refuse wrong use", () => {
  copyFileSync(path.join(ROOT, "tests/install/types.mts"), path.join(project, "types.mts"));
  const tsc = path.join(ROOT, "node_modules/.bin/tsc");
  execFileSync(tsc, ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "types.mts"], { cwd: project, stdio: "inherit" });
});

test("the element works in a browser", async (t) => {
  const html = `<!doctype html><link rel="icon" href="data:,"><script type="module" src="node_modules/device-explorer/embed.js"></script>
    <device-explorer view="placement"></device-explorer>`;
  const [browser, server] = [await launch(), await serveFiles({ folders: { "/": project }, pages: { "/index.html": html } })];
  const page = await open(t, browser, `${server.origin}/index.html`).finally(() => t.after(() => Promise.all([browser.close(), server.stop()])));
  assert.match(await answer(page), /ops/);
});
