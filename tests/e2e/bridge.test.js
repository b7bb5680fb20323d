// The page against a real server: connecting, probing, resetting, and losing it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { hostname, tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";

import { ROOT, answer, assertAccessible, copied, launch, open, press, serve, serveFiles, settled } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const FIXED = { DEVICE_EXPLORER_TOKEN: "a-token-for-the-tests" };

async function started(t, args, env) {
  const server = await serve(args, env);
  t.after(server.stop);
  return server;
}

const restarted = (t, server, env) => started(t, ["--port", new URL(server.origin).port], env);
const bridgeIs = (page, state) => page.locator(`.bridge-status[data-state=${state}]`).waitFor();
const cpuTile = (page) => page.getByRole("group", { name: "CPU:0", exact: true });
const figuresArrive = (page) => cpuTile(page).getByText(/^\d+%$/).waitFor();

/** A browser logs every connection that fails. */
function forgiveFailedConnections(page) {
  page.problems = page.problems.filter((problem) => !/WebSocket|Failed to load resource|CORS policy/.test(problem));
}

test("this machine arrives through the bridge, and the token stays out of the address and of links", async (t) => {
  const server = await started(t);
  const page = await open(t, browser, server.url);
  assert.match(await answer(page), new RegExp(`1 CPU.* on ${hostname()}`));
  await page.locator("tr.selectable", { hasText: "CPU:0" }).getByText("measured").waitFor();
  await figuresArrive(page);
  const link = await copied(page, "Copy link");
  assert.deepEqual([page.url(), link].map((text) => text.includes(server.token)), [false, false]);
  await page.reload();
  await bridgeIs(page, "connected");
});

test("the page is compressed when that is accepted, and is not sent twice", async (t) => {
  const server = await started(t);
  const get = (headers) => fetch(`${server.origin}/embed.js`, { headers });
  const [plain, packed] = await Promise.all(["gzip;q=0", "br, gzip"].map((codings) => get({ "accept-encoding": codings })));
  assert.deepEqual([plain, packed].map(({ headers }) => headers.get("content-encoding")), [null, "gzip"]);
  assert.equal(await packed.text(), await plain.text());
  assert.equal((await get({ "if-none-match": plain.headers.get("etag") })).status, 304);
});

test("a probe creates the managers and reports each size, and a reset takes them away", async (t) => {
  const page = await open(t, browser, (await started(t)).url);
  const managers = (state) => page.locator(".managers .badge", { hasText: state }).nth(1).waitFor();
  await managers("not yet created");
  await cpuTile(page).getByRole("button", { name: "Probe" }).press("Enter");
  await page.locator(".plot path.infeed[d^=M]").nth(1).waitFor({ state: "attached" });
  await page.locator(".probe .badge", { hasText: "verified" }).waitFor();
  await managers("live");
  const sizes = page.getByRole("group", { name: "Probe results" }).locator("td:first-child");
  assert.deepEqual(await sizes.allInnerTexts(), ["4 KiB", "64 KiB", "1 MiB", "16 MiB"]);
  await assertAccessible(page);
  await press(page, "Diagnose");
  await press(page, "Devices");
  assert.equal(await sizes.count(), 4, "the results stay over a change of view");

  await page.getByText("Reset the platform").click();
  await page.getByLabel("Reason").fill("handing over");
  await page.getByLabel("Tear down only").check();
  await page.getByRole("button", { name: "Reset", exact: true }).click();
  await page.getByText("handing over (tear-down only)").waitFor();
  await managers("not yet created");
  await page.locator(".back-ends").getByText("torn down").first().waitFor();
  await page.getByLabel("Tear down only").uncheck();
  await page.getByRole("button", { name: "Reset", exact: true }).click();
  await page.locator(".back-ends").getByText("working").first().waitFor();
  await figuresArrive(page);
});

test("stand-in GPUs get figures, and one is probed beside its link's rate", { skip: process.platform !== "linux" }, async (t) => {
  const folder = mkdtempSync(path.join(tmpdir(), "standins-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [source, library] of [["nvml.c", "libnvidia-ml.so.1"], ["cuda.c", "libcuda.so.1"]]) {
    execFileSync("cc", ["-shared", "-fPIC", "-o", path.join(folder, library), path.join(ROOT, "tools/standins", source)]);
  }
  const page = await open(t, browser, (await started(t, [], { LD_LIBRARY_PATH: folder })).url);
  assert.match(await answer(page), /^4 GPUs/);
  const tile = page.getByRole("group", { name: "GPU:2", exact: true });
  await tile.getByText(/free · \d+ °C · \d+ W/).waitFor();
  await tile.getByRole("button", { name: "Probe" }).click();
  await page.getByText("Transfers to and from GPU:2").waitFor();
  await page.getByText(/PCIe .* is rated at/).waitFor();
  await assertAccessible(page);
});

test("a server killed during a probe leaves a stale page, which recovers when it is back", async (t) => {
  const server = await started(t, [], FIXED);
  const page = await open(t, browser, server.url);
  const before = await answer(page);
  await cpuTile(page).getByRole("button", { name: "Probe" }).click();
  await page.locator(".plot").first().waitFor();
  await server.stop();
  await bridgeIs(page, "stale");
  await page.locator(".stale-notice").getByText("as last seen").waitFor();
  await cpuTile(page).getByRole("button", { name: "Probe" }).waitFor();
  assert.equal(await answer(page), before);
  await assertAccessible(page);

  await restarted(t, server, FIXED);
  await bridgeIs(page, "connected");
  await cpuTile(page).getByRole("button", { name: "Probe" }).click();
  await page.locator(".probe .badge", { hasText: "verified" }).waitFor();
  forgiveFailedConnections(page);
});

test("a restart with a new token is explained, and the new address mends it", async (t) => {
  const server = await started(t);
  const page = await open(t, browser, server.url);
  await server.stop();
  const next = await restarted(t, server);
  await page.locator(".stale-notice").getByText("restarted, and has a new token").waitFor();
  await page.goto(next.url);
  await bridgeIs(page, "connected");
  await figuresArrive(page);
  forgiveFailedConnections(page);
});

test("a wrong token is an error that says what to do", async (t) => {
  const page = await open(t, browser, `${(await started(t)).origin}/#token=wrong`);
  assert.equal(await settled(page), "error");
  await page.getByText("open the address that it printed").waitFor();
  forgiveFailedConnections(page);
});

test("a forwarded port of another number works", async (t) => {
  const server = await started(t);
  const tunnel = createServer((near) => {
    const far = connect(Number(new URL(server.origin).port), "127.0.0.1");
    for (const [from, to] of [[near, far], [far, near]]) from.on("error", () => to.destroy()).pipe(to);
  });
  await once(tunnel.listen(0, "127.0.0.1"), "listening");
  t.after(() => void tunnel.close());
  await figuresArrive(await open(t, browser, `http://localhost:${tunnel.address().port}/#token=${server.token}`));
});

test("a page of another site connects only if its origin is allowed", async (t) => {
  const pages = {};
  const site = await serveFiles({ pages });
  t.after(site.stop);
  const [allowing, other] = [await started(t, ["--allow-origin", site.origin]), await started(t)];
  const docs = (bridge) => `<!doctype html><link rel="icon" href="data:,">
    <script type="module" src="${allowing.origin}/embed.js"></script>
    <device-explorer source="local" view="devices" bridge="${bridge.url}"></device-explorer>`;
  Object.assign(pages, { "/allowed.html": docs(allowing), "/other.html": docs(other) });
  await figuresArrive(await open(t, browser, `${site.origin}/allowed.html`));
  const refused = await open(t, browser, `${site.origin}/other.html`);
  await refused.getByText("--allow-origin").waitFor();
  await refused.goto("about:blank");
  forgiveFailedConnections(refused);
});

test("`serve MODEL` opens the page on that model", async (t) => {
  const server = await started(t, [path.join(ROOT, "www/examples/towers.pb")]);
  const page = await open(t, browser, server.url);
  await page.getByText("towers.pb").first().waitFor();
  await settled(page);
  assert.match(await answer(page), /\bops\b/);
});
