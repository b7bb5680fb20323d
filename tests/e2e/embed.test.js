// The element as a guest in a docs page of another origin.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";

import { BINARY, ROOT, launch, newTab, open, serveFiles, settled } from "./harness.js";
import { blocksOf } from "./snippets.js";

const site = mkdtempSync(path.join(tmpdir(), "device-explorer-"));
execFileSync(BINARY, ["site", site]);
const browser = await launch();
const assets = await serveFiles({ folders: { "/v1/tools/": site }, headers: { "access-control-allow-origin": "*" } });
after(async () => {
  await browser.close();
  assets.stop();
  rmSync(site, { recursive: true });
});

const documentedPolicy = blocksOf("docs/embedding.md")
  .find(({ code }) => code.startsWith("default-src"))
  .code.replaceAll("https://assets.example", assets.origin)
  .replaceAll("\n", " ");

async function docsPage(t, body, policy) {
  const html = `<!doctype html><html lang="en"><link rel="icon" href="data:,"><script type="module" src="${assets.origin}/v1/tools/embed.js"></script>${body}`;
  const model = readFileSync(path.join(ROOT, "www/examples/saved_model.pb"));
  const server = await serveFiles({ pages: { "/guide/page.html": html, "/guide/model.pb": model }, headers: policy ? { "content-security-policy": policy } : {} });
  t.after(server.stop);
  assets.requests.length = 0;
  return `${server.origin}/guide/page.html#section`;
}

const requested = (ending) => assets.requests.filter((request) => request.endsWith(ending)).length;

test("three elements, one failing, work under the documented policy and share one download", async (t) => {
  const body = `
    <device-explorer source="v5p-128" view="topology" mesh="4,4,4"></device-explorer>
    <device-explorer source="v9-128" compact></device-explorer>
    <device-explorer source="cpu=1,gpu=2" view="placement" model="model.pb"></device-explorer>`;
  const url = await docsPage(t, body, documentedPolicy.replace("connect-src", "connect-src 'self'"));
  const page = await open(t, browser, url);
  const elements = await page.locator("device-explorer").all();
  const states = [];
  for (const element of elements) {
    await element.scrollIntoViewIfNeeded();
    states.push(await settled(page, element));
  }
  assert.deepEqual(states, ["ready", "error", "ready"]);
  assert.match(await elements[1].getByRole("alert").last().innerText(), /v9/);
  assert.match(await elements[2].locator(".answer").innerText(), /ops/);
  assert.equal(requested(".wasm"), 1);
  assert(page.workers().length > 0);

  await elements[2].getByRole("button", { name: "Devices", exact: true }).click();
  await settled(page, elements[2]);
  assert.match(await elements[0].locator(".tabs [aria-current]").innerText(), /Topology/);
  assert.equal(page.url(), url);
  assert.equal(await page.evaluate(() => history.length), 2);
});

test("it works where workers are blocked", async (t) => {
  const policy = documentedPolicy.replace(/worker-src[^;]*/, "worker-src 'none'");
  const page = await open(t, browser, await docsPage(t, '<device-explorer view="placement"></device-explorer>', policy));
  assert.equal(await settled(page), "ready");
  assert.match(await page.locator(".answer").innerText(), /ops/);
  assert.equal(page.workers().length, 0);
  // The browser reports the block itself.
  page.problems = page.problems.filter((problem) => !problem.includes("worker-src"));
});

test("a policy that forbids wasm gives a message in place", async (t) => {
  const policy = documentedPolicy.replace("'wasm-unsafe-eval'", "");
  const page = await open(t, browser, await docsPage(t, "<device-explorer></device-explorer>", policy));
  assert.equal(await settled(page), "error");
  assert.match(await page.getByRole("alert").innerText(), /could not load .*wasm-unsafe-eval/s);
});

test("nothing loads until it is scrolled near, and then only what the view needs", async (t) => {
  const page = await newTab(browser);
  t.after(() => page.context().close());
  await page.goto(await docsPage(t, '<div style="height:4000px"></div><device-explorer source="dgx-1"></device-explorer>'), { waitUntil: "networkidle" });
  assert.equal(await page.locator("device-explorer").getAttribute("state"), "loading");
  assert.equal(requested(".wasm"), 0);
  await page.locator("device-explorer").scrollIntoViewIfNeeded();
  assert.equal(await settled(page), "ready");
  assert.deepEqual(assets.requests.filter((request) => /\/(data|examples)\//.test(request)), []);
});

test("styles leak neither way, and the variables and the theme apply", async (t) => {
  const body = `<style>* { color: red; font: 30px serif; letter-spacing: 5px; text-transform: uppercase } html { font-size: 62.5% }
    device-explorer { --de-bg: rgb(1, 2, 3) }</style><p class="answer">ours</p><device-explorer source="dgx-1" theme="dark"></device-explorer>`;
  const page = await open(t, browser, await docsPage(t, body));
  const style = (selector, names) => page.locator(selector).evaluate((node, names) => names.map((name) => getComputedStyle(node)[name]), names);
  assert.deepEqual(await style("body > .answer", ["fontSize", "maxWidth"]), ["30px", "none"]);
  assert.deepEqual(
    await style(".page", ["fontSize", "letterSpacing", "textTransform", "backgroundColor", "colorScheme"]),
    ["13px", "normal", "none", "rgb(1, 2, 3)", "dark"],
  );
});

test("attributes and inline content can change, and a moved element keeps its state", async (t) => {
  const page = await open(t, browser, await docsPage(t, '<device-explorer compact source="cpu=1,gpu=3"></device-explorer><div></div>'));
  const element = page.locator("device-explorer");
  const answerAfter = async (change) => {
    await element.evaluate(change);
    await settled(page);
    return element.locator(".answer").innerText();
  };
  assert.equal(await element.locator(".header").count(), 0);
  assert.match(await answerAfter((element) => element.setAttribute("source", "cpu=1,gpu=5")), /5 GPUs/);
  assert.match(await answerAfter((element) => (element.textContent = "/device:CPU:0\n/device:GPU:0\n/device:GPU:1")), /2 GPUs/);
  await element.evaluate((element) => element.removeAttribute("compact"));
  await element.getByRole("button", { name: "Placement" }).click();
  assert.match(await answerAfter((element) => document.querySelector("div").append(element)), /ops/);

  await element.evaluate((element) => element.remove());
  await page.waitForFunction(() => !document.querySelector("device-explorer"));
  await Promise.all(page.workers().map((worker) => worker.waitForEvent("close")));
});

test("a selection is announced, and the host keeps its keys and its wheel", async (t) => {
  const body = `<device-explorer source="v5e:4x4" view="topology" compact></device-explorer><div style="height:4000px"></div>
    <script>seen = []; addEventListener("explorer-select", (e) => seen.push(e.detail)); addEventListener("keydown", (e) => seen.push(e.key))</script>`;
  const page = await open(t, browser, await docsPage(t, body));
  await page.keyboard.press("ArrowRight");
  await page.locator(".picture-stage").first().hover();
  await page.mouse.wheel(0, 50);
  await page.waitForFunction(() => scrollY > 0);
  await page.locator("[data-id]").first().click();
  await page.keyboard.press("ArrowRight");
  assert.deepEqual(await page.evaluate("seen"), ["ArrowRight", { devices: ["/job:worker/replica:0/task:0/device:TPU:0"], node: null }]);
});

test("all that `site` writes is at most 2.05 MB gzipped", (t) => {
  const files = readdirSync(site, { recursive: true }).map((name) => path.join(site, name)).filter((file) => statSync(file).isFile());
  const bytes = files.reduce((sum, file) => sum + gzipSync(readFileSync(file), { level: 9 }).length, 0);
  t.diagnostic(`${files.length} files, ${Math.round(bytes / 1000)} kB gzipped`);
  assert(bytes <= 2_050_000, `${bytes} bytes`);
});
