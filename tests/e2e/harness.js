// Drives the built page in Chromium. DEVICE_EXPLORER names the binary, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BINARY = process.env.DEVICE_EXPLORER ?? path.join(ROOT, "target/debug/device-explorer");
const TIMEOUT_MS = 60_000;

export function findProgram(...names) {
  const folders = process.env.PATH.split(path.delimiter);
  const found = names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
  assert(found, `none of ${names.join(", ")} is on PATH; scripts/test installs it`);
  return found;
}

export function launch(...args) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome"),
    args: ["--disable-gpu", "--disable-quic", ...args],
  });
}

/** Starts `serve`. `url` has the token; `origin` is the same page with no bridge. */
export async function serve(args = [], env = {}) {
  const port = args.includes("--port") ? [] : ["--port", "0"];
  const child = spawn(BINARY, ["serve", "--no-open", ...port, ...args], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  assert.match(String(url), /^http:/, "serve did not start");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  return { url, origin: new URL(url).origin, token: url.split("token=")[1], child, stop };
}

const MEDIA_TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".wasm": "application/wasm" };

/** A static server on loopback. `folders` maps URL prefixes to folders, and `pages` paths to their content. */
export async function serveFiles({ folders = {}, pages = {}, headers = {} }) {
  const requests = [];
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    requests.push(pathname);
    const prefix = Object.keys(folders).find((prefix) => pathname.startsWith(prefix));
    const file = prefix && path.join(folders[prefix], pathname.slice(prefix.length));
    const body = pages[pathname] ?? (file && path.extname(file) && existsSync(file) ? readFileSync(file) : undefined);
    const type = MEDIA_TYPES[path.extname(pathname)] ?? "application/octet-stream";
    response.writeHead(body === undefined ? 404 : 200, { "content-type": type, ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${server.address().port}`, requests, stop };
}

/** A tab whose `problems` collects console errors, uncaught errors and requests to any but the `hosts` of this machine. */
export async function newTab(browser, { hosts = ["127.0.0.1", "localhost"], ...options } = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, permissions, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(TIMEOUT_MS);
  page.problems = [];
  page.on("console", (message) => message.type() === "error" && page.problems.push(message.text()));
  page.on("pageerror", (error) => page.problems.push(String(error)));
  await context.route(
    (url) => url.protocol.startsWith("http") && !hosts.includes(url.hostname),
    (route) => {
      page.problems.push(`outside request: ${route.request().url()}`);
      return route.abort();
    },
  );
  return page;
}

/** Opens an address in a tab that closes with test `t`, which fails if `page.problems` is not empty by then. */
export async function open(t, browser, url, options) {
  const page = await newTab(browser, options);
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(page.problems, []);
  });
  await page.goto(url);
  await settled(page);
  return page;
}

/** Waits until the element has stopped loading, and gives its state. */
export async function settled(page, element = page.locator("device-explorer").first()) {
  // Yew spreads a long redraw over several tasks, so one quiet look proves nothing.
  for (let quietLooks = 0; quietLooks < 3; quietLooks++) {
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    if ((await element.getAttribute("state")) === "loading") quietLooks = 0;
    await element.and(page.locator("[state=ready], [state=error]")).waitFor({ state: "attached" });
  }
  return element.getAttribute("state");
}

export async function paste(page, text) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.locator(".intake > input").first().press("ControlOrMeta+V");
  return settled(page);
}

/** Drops files, given as `{name: content}`. */
export async function drop(page, files) {
  const encoded = Object.entries(files).map(([name, content]) => [name, Buffer.from(content).toString("base64")]);
  const dataTransfer = await page.evaluateHandle((files) => {
    const data = new DataTransfer();
    for (const [name, base64] of files) data.items.add(new File([Uint8Array.fromBase64(base64)], name));
    return data;
  }, encoded);
  await page.locator("device-explorer").first().dispatchEvent("drop", { dataTransfer });
  return settled(page);
}

/** The content of the file that pressing `button` saves. */
export async function download(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await file.path());
}

/** Presses the button of that name. */
export async function press(page, name, within = page) {
  await within.getByRole("button", { name, exact: true }).first().click();
  return settled(page);
}

/** Types into the field of that label. */
export async function enter(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press("Enter");
  return settled(page);
}

/** What a button of the Share dialog copies. */
export async function copied(page, label) {
  await press(page, "Share…");
  await press(page, label);
  await page.getByText("Copied.").first().waitFor();
  await page.keyboard.press("Escape");
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Drops files and folders from the disk. */
export async function dropFromDisk(page, ...files) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) await session.send("Input.dispatchDragEvent", { type, x: 400, y: 400, data });
}

/** A folder that goes with test `t`, holding `files`, given as `{path: content}`. */
export function folderOf(t, files = {}) {
  const folder = mkdtempSync(path.join(tmpdir(), "device-explorer-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export const answer = (page) => page.locator(".answer").first().innerText();

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
  assert.deepEqual(violations.flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html} ${node.failureSummary}`)), []);
}
