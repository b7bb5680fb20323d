// The JavaScript API gives the command line's JSON, in Node and in a browser, and its types describe that JSON.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { BINARY, ROOT, launch, newTab, serveFiles } from "./harness.js";
import { scratchFolder } from "./snippets.js";

const api = await import(pathToFileURL(path.join(ROOT, "pkg/api.js")));
const example = (name) => path.join(ROOT, "www/examples", name);
const ERROR = `Cannot assign a device for operation dense/MatMul: {{node dense/MatMul}} was explicitly assigned to /device:GPU:1
but available devices are [ /job:localhost/replica:0/task:0/device:CPU:0 ]. Make sure the device specification refers to a valid device.
ValueError: Number of devices 4 must equal the product of mesh_shape (2, 4)`;

function command(name, subject, options = {}) {
  const flags = Object.entries(options).map(([key, value]) => {
    const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === true ? flag : `${flag}=${value}`;
  });
  const isText = subject.includes("\n");
  return JSON.parse(spawnSync(BINARY, [name, isText ? "-" : subject, ...flags, "--json"], { input: subject, maxBuffer: 1 << 28 }).stdout);
}

function typeCheck(file, cwd) {
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"];
  execFileSync(path.join(ROOT, "node_modules/.bin/tsc"), [...flags, file], { cwd, stdio: "inherit" });
}

const { nodes, calls } = command("place", example("saved_model.pb"), { devices: "gpu=2" });
/** The answer's type, the function, its first argument and its options. */
const CASES = [
  ["Devices", "devices", "dgx-h100"],
  ["Devices", "devices", "GPU 0: Tesla T4 (UUID: GPU-1)\nGPU 1: Tesla T4 (UUID: GPU-2)\n"],
  ["Links", "links", "dgx-1", { best: 4, cudaVisibleDevices: "3,1", cudaDeviceOrder: "PCI_BUS_ID" }],
  ["Topology", "topology", "v5e:2x4", { slices: 2 }],
  ["Mesh", "mesh", "v5p-128", { shape: [4, 16], optimize: true, size: "32MiB", array: "bf16[64,64]", spec: "None" }],
  ["Mesh", "mesh", "v5p-128", { shape: [3, 3] }],
  ["Route", "topology", "v5e:4x4", { route: "0,15", size: "1MiB" }],
  ["Mesh", "mesh", "v5e:2x4", { shape: "data=2,model=4", slices: 2, dcnShape: [2, 1] }],
  ["Mesh", "mesh", "dgx-1", { shape: [2, 4] }],
  ["MeshShapes", "mesh", "v5e:4x4"],
  ["Assignment", "assign", "v3-32", { computationShape: [1, 1, 1, 2], replicas: 4 }],
  ["Assignment", "assign", "v3-8", { replicas: 99 }],
  ["Placement", "place", example("saved_model.pb"), { devices: "gpu=2", explain: nodes.at(-1).name, compare: "cpu=1", expectOn: "GPU", allow: ["Const"] }],
  ["Placement", "place", example("saved_model.pb"), { devices: "gpu=2", call: calls.find((call) => !call.inlined).name }],
  ["PlacementSummary", "place", example("saved_model.pb"), { devices: "gpu=2", summary: true, call: calls[0].name, policy: "single_device" }],
  ["Placement", "place", example("conflict.pb"), { devices: "gpu=2", noSoftPlacement: true }],
  ["Placement", "place", example("towers.pb"), { devices: "gpu=1", noSoftPlacement: true }],
  ["Diagnosis", "diagnose", ERROR],
];
const expected = CASES.map(([, ...call]) => command(...call));

test("Node gets the command line's JSON", async () => {
  for (const [index, [, name, subject, options]] of CASES.entries()) {
    assert.deepEqual(await api[name](name === "place" ? readFileSync(subject) : subject, options), expected[index]);
  }
});

test("a browser gets the command line's JSON", async (t) => {
  const [browser, server] = [await launch(), await serveFiles({ folders: { "/": path.join(ROOT, "pkg") }, pages: { "/a.html": "" } })];
  t.after(() => Promise.all([browser.close(), server.stop()]));
  const page = await newTab(browser);
  await page.goto(`${server.origin}/a.html`);
  const answers = await page.evaluate(async (cases) => {
    const api = await import("/api.js");
    const model = async (file) => (await fetch(`/examples/${file.split("/").at(-1)}`)).blob();
    return Promise.all(cases.map(async ([, name, subject, options]) => api[name](name === "place" ? await model(subject) : subject, options)));
  }, CASES);
  assert.deepEqual(answers, expected);
});

test("the types name every key of that JSON", (t) => {
  const folder = scratchFolder(t);
  const constants = CASES.map(([type], index) => `export const case${index}: api.${type} = ${JSON.stringify(expected[index], null, 1)};`);
  writeFileSync(path.join(folder, "cases.mts"), ['import type * as api from "device-explorer";', ...constants].join("\n"));
  typeCheck("cases.mts", folder);
});

test("the generated types are current", () => {
  const generated = execFileSync("node", ["tools/types.js"], { cwd: ROOT, encoding: "utf8" });
  assert(generated === readFileSync(path.join(ROOT, "npm/generated.d.ts"), "utf8"), "npm/generated.d.ts is stale: run scripts/generate");
});

test("whatever was written against the released types still fits", (t) => {
  const [folder, released] = [scratchFolder(t), readFileSync(path.join(ROOT, "tests/released/types.d.ts"), "utf8")];
  const names = [...released.matchAll(/^export (?:interface|type) (\w+)/gm)].map(([, name]) => name);
  const fits = (from, to) => (name) => `export const ${from}${name} = (value: ${from}.${name}): ${to}.${name} => value;`;
  writeFileSync(path.join(folder, "released.d.mts"), released);
  writeFileSync(path.join(folder, "program.mts"), [
    'import * as now from "device-explorer";',
    'import type * as then from "./released.mjs";',
    "export const functions: typeof then = now;",
    ...names.map(fits("now", "then")),
    ...names.filter((name) => name.endsWith("Options")).map(fits("then", "now")),
  ].join("\n"));
  typeCheck("program.mts", folder);
});

test("unusable input is an InputError that names the cause", async () => {
  await assert.rejects(api.devices("dgx-h10"), (error) => error instanceof api.InputError && error.hints[0].includes("dgx-h100"));
  await assert.rejects(api.mesh("v5e:4x4", { shape: 16, optimise: true }), /no option `optimise`/);
  await assert.rejects(api.place(new Uint8Array(), { devices: "cpu=1" }), /empty/);
  await assert.rejects(api.place(readFileSync(example("towers.pb")), {}), /no machine/);
  await assert.rejects(api.diagnose(7), TypeError);
});
