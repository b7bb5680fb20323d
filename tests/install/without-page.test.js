// A binary built without the wasm target. `scripts/check-install` runs this.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";

import { BINARY, ROOT } from "../e2e/harness.js";

const run = (...args) => spawnSync(BINARY, args, { encoding: "utf8", timeout: 30_000 });

test("the command line works", () => {
  const { stdout } = run("place", path.join(ROOT, "www/examples/saved_model.pb"), "--devices", "gpu=2", "--json");
  assert.equal(JSON.parse(stdout).ok, true);
});

test("`serve` says how to get the page", () => {
  const { status, stderr } = run("serve", "--no-open", "--port", "0");
  assert.equal(status, 2);
  assert.match(stderr, /rustup target add wasm32-unknown-unknown/);
});
