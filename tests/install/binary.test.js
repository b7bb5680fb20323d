// An installed binary serves the whole page and places a model. `scripts/check-install` runs this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";

import { BINARY, ROOT, answer, launch, open, serve } from "../e2e/harness.js";

test("the page and the command line place a model alike", async (t) => {
  const model = path.join(ROOT, "www/examples/saved_model.pb");
  const { nodes } = JSON.parse(execFileSync(BINARY, ["place", model, "--devices", "gpu=2", "--json"]));
  const [browser, server] = [await launch(), await serve()];
  const page = await open(t, browser, server.origin).finally(() => t.after(() => Promise.all([browser.close(), server.stop()])));
  assert.match(await answer(page), new RegExp(`\\b${nodes.length} ops`));
});
