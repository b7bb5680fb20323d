// The README and the manual do what they say.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";

import { BINARY, ROOT, launch, newTab, serveFiles, settled } from "./harness.js";
import { blocksOf, runBlocks, scratchFolder } from "./snippets.js";

const browser = await launch();
after(() => browser.close());
const chapters = readdirSync(path.join(ROOT, "docs")).filter((name) => name.endsWith(".md") && name !== "SUMMARY.md");

async function tab(t) {
  const page = await newTab(browser);
  t.after(() => page.context().close());
  return page;
}

/** Scrolls to each element of the page, and gives how many there were. */
async function assertElementsWork(page) {
  const elements = await page.locator("device-explorer").all();
  for (const element of elements) {
    await element.scrollIntoViewIfNeeded();
    assert.equal(await settled(page, element), "ready", await element.evaluate((element) => element.shadowRoot.textContent));
  }
  return elements.length;
}

async function serveFolder(t, folder, pages = {}) {
  const server = await serveFiles({ folders: { "/": folder }, pages: { "/favicon.ico": "", ...pages } });
  t.after(server.stop);
  return server.origin;
}

for (const file of ["README.md", "npm/README.md", ...chapters.filter((name) => name !== "recipes.md").map((name) => `docs/${name}`)]) {
  test(`the snippets of ${file} run`, async (t) => {
    const folder = scratchFolder(t);
    const blocks = blocksOf(file);
    runBlocks(blocks, folder);
    for (const { code } of blocks.filter(({ language }) => language === "html")) {
      execFileSync(BINARY, ["site", path.join(folder, "explorer")]);
      const script = code.includes("embed.js") ? "" : '<script type="module" src="explorer/embed.js"></script>';
      const page = await tab(t);
      await page.goto(`${await serveFolder(t, folder, { "/snippet.html": `<!doctype html>${script}${code}` })}/snippet.html`);
      assert((await assertElementsWork(page)) > 0);
      assert.deepEqual(page.problems, []);
    }
  });

  test(`the links of ${file} lead somewhere`, () => {
    const targets = [...readFileSync(path.join(ROOT, file), "utf8").matchAll(/\]\((?!\w+:|#)([^)#]+)/g)].map(([, target]) => target);
    assert.deepEqual(targets.filter((target) => !existsSync(path.join(ROOT, path.dirname(file), target))), []);
  });
}

test("every element of the built manual draws its answer", async (t) => {
  const origin = await serveFolder(t, path.join(ROOT, "target/manual"));
  const page = await tab(t);
  let elements = 0;
  for (const chapter of chapters) {
    assert((await page.goto(`${origin}/${chapter.replace(/md$/, "html")}`)).ok(), `${chapter} is not in SUMMARY.md`);
    elements += await assertElementsWork(page);
  }
  assert(elements >= 5);
  assert.deepEqual(page.problems, []);
});

test("the recipes give pages with a working element", async (t) => {
  const folder = scratchFolder(t);
  runBlocks(blocksOf("docs/recipes.md"), folder);
  const origin = await serveFolder(t, folder);
  for (const built of ["book/book/index.html", "sphinx/_build/index.html", "site/index.html"]) {
    // A theme's own faults, such as asking a CDN for its highlighter (which the tab refuses), are not ours.
    const page = await tab(t);
    await page.goto(`${origin}/${built}`);
    assert.equal(await assertElementsWork(page), 1, built);
  }
});
