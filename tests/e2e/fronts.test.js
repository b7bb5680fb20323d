// Each question gets the same report, or the same error, from the command line, the Rust library, JavaScript and the element.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { BINARY, ROOT, launch, open, serveFiles, settled } from "./harness.js";

const MODEL = path.join(ROOT, "www/examples/saved_model.pb");
const CONFLICT = path.join(ROOT, "www/examples/conflict.pb");
const PROGRAM = path.join(ROOT, "www/examples/transformer-step.hlo.gz");
const CALL = "StatefulPartitionedCall/classify/StatefulPartitionedCall/squash";
const ERROR = readFileSync(path.join(ROOT, "docs/samples/colocation-error.txt"), "utf8");

/** Marks a case that the Rust library has no parameter for, or whose wrong type would not compile. */
const NOT_IN_RUST = true;

/** The exit status, the question, what it is about, and its options under their Rust names. */
const CASES = [
  [0, "devices", "cpu=1, gpu=2", {}],
  [0, "devices", "v5e:2x2", { slices: 2 }],
  [2, "devices", "dgx-1", { slices: 2 }],
  [2, "devices", "v5e:2x2", { generation: "v9" }],
  [2, "devices", "v5e:2x2", { slices: "two" }, NOT_IN_RUST],
  [0, "links", "gb200-nvl72", { host: 3 }],
  [0, "links", "dgx-1", { best: 4, gpu: "0,5", cuda_visible_devices: "3,1" }, NOT_IN_RUST],
  [2, "links", "dgx-1", { host: 1 }],
  [2, "links", "dgx-1", { best: 9 }, NOT_IN_RUST],
  [2, "links", "dgx-1", { cuda_device_order: "SLOWEST" }, NOT_IN_RUST],
  [0, "topology", "v5p-16", {}],
  [0, "topology", "v5e:4x4", { route: "0,15", size: "16MiB" }, NOT_IN_RUST],
  [2, "topology", "v5p:3x2x1", {}],
  [2, "topology", "v5e:4x4", { route: "0,99" }, NOT_IN_RUST],
  [0, "topology", "dgx-h100", { hosts: 2, route: "0,15", size: "16MiB" }, NOT_IN_RUST],
  [0, "cluster", "a4x-highgpu-4g", { hosts: 40, network: "InfiniBand" }],
  [0, "cluster", "p4d.24xlarge", { hosts: 2, expect: "dgx-a100" }],
  [2, "cluster", "dgx-h100", { hosts: 0 }],
  [2, "cluster", "dgx-h100", { hosts: 2, network: "8x400" }],
  [0, "collective", "p5.48xlarge", { hosts: 40, op: "all-gather", bytes: "64MiB", gpus_per_host: 2, versus: "v5p-128" }],
  [2, "collective", "dgx-h100", { op: "broadcast" }],
  [0, "mesh", "dgx-h100", { hosts: 4, shape: "a=8,b=4", optimize: true, heaviest: "a" }],
  [0, "mesh", "v5e:4x4", { axes: 2 }],
  [0, "mesh", "v5e:4x4", { optimize: true }],
  [0, "mesh", "v5e:4x8", { shape: "32", optimize: true, size: "1MiB" }],
  [0, "mesh", "v5e:4x8", { shape: "32", optimize: false }],
  [0, "mesh", "v5e:2x2", { slices: 2, shape: "a=2,b=2", dcn_shape: "2,1", array: "64,8", dtype: "bf16", spec: "a" }],
  [0, "mesh", "dgx-1", { shape: "a=2,b=4", size: "1GiB", array: "8,8", spec: "b" }],
  [1, "mesh", "v5p-128", { shape: "8,8" }],
  [1, "mesh", "v5e:2x2", { slices: 2, shape: "3,2" }],
  [1, "mesh", "v5e:2x2", { shape: "a=4", array: "5", spec: "a" }],
  [2, "mesh", "v5e:4x4", { shape: "4,four" }],
  [2, "mesh", "dgx-1", { shape: "8", size: "large" }],
  [2, "mesh", "v5e:4x4", { shape: "4,4", dcn_shape: "1,1", contiguous_submeshes: true }],
  [0, "assign", "v3-8", { computation_shape: "1,1,1,2", replicas: 2 }],
  [1, "assign", "v3-8", { computation_shape: "1,1,1,2", replicas: 9 }],
  [2, "assign", "v3-8", { computation_shape: "1,1,1,2", replicas: 0 }],
  [2, "assign", "v3-8", { computation_shape: "1,2", replicas: 1 }],
  [0, "place", MODEL, { devices: "gpu=2", default_device: "GPU:1" }],
  [1, "place", MODEL, { devices: "gpu=2", expect_on: "GPU", allow: ["AsString"] }],
  [1, "place", CONFLICT, { devices: "gpu=2", no_soft_placement: true }],
  [2, "place", MODEL, { devices: "gpu=2", signature: "serving_default", main_graph: true }],
  [2, "place", MODEL, { devices: "gpu=2", call: CALL, policy: "fastest" }],
  [2, "place", MODEL, { devices: "gpu=2", allow: ["AsString"] }],
  [0, "program", PROGRAM, { devices: "v5e:2x4", slices: 2, dcn_shape: "2,1", optimize: true }],
  [1, "program", PROGRAM, { devices: "dgx-h100", hosts: 2, forbid: ["all-gather:data"], max_bytes: "1GiB" }],
  [2, "program", PROGRAM, { devices: "v5e:4x4", shape: "3,7" }],
  [0, "diagnose", ERROR, {}],
  [0, "diagnose", readFileSync(path.join(ROOT, "docs/samples/out-of-memory.txt"), "utf8"), {}],
  [0, "diagnose", readFileSync(path.join(ROOT, "docs/samples/all-reduce.txt"), "utf8"), { devices: "dgx-h100" }],
  [2, "diagnose", "Nothing went wrong.\n", {}],
];

const RENAMED_ATTRIBUTES = { shape: "mesh", default_device: "device", devices: "source" };
const FILE_ATTRIBUTES = { place: "model", program: "program" };
const VIEWS = { devices: "devices", collective: "collectives", place: "placement", program: "program", diagnose: "diagnose" };
/** What the page calls the options that these cases name, where it is not their own words. */
const LABELS = { Mesh: "shape", "Find a better layout": "optimize", "Heaviest axes": "heaviest" };

const api = await import(pathToFileURL(path.join(ROOT, "pkg/api.js")));
const pages = { "/index.html": '<!doctype html><link rel="icon" href="data:,"><script type="module" src="/embed.js"></script><device-explorer source="cpu=1"></device-explorer>' };
const [browser, server] = await Promise.all([launch(), serveFiles({ folders: { "/": path.join(ROOT, "pkg") }, pages })]);
after(() => Promise.all([browser.close(), server.stop()]));

const kebab = (name) => name.replaceAll("_", "-");
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const NAMES = [...new Set(CASES.flatMap(([, , , options]) => Object.keys(options))), "split_physical_axes", "function"];

/** Checks that the text spells options as `front` does, and rewrites them as `<name>` or `<name=value>`. */
function neutral(text, front) {
  for (const name of NAMES) {
    const label = Object.keys(LABELS).find((label) => LABELS[label] === name) ?? name.replaceAll("_", " ");
    const spelling = {
      flag: `\`--${kebab(name)}(?: ([^\`]+))?\``,
      rust: `\`${name}(?:: ([^\`]+))?\``,
      js: `\`${camel(name)}(?:: \\\\?"([^\`\\\\]+)\\\\?")?\``,
      page: `“${label}”(?: set to ([\\w,]+))?`,
    }[front];
    text = text.replace(new RegExp(spelling, front === "page" ? "gi" : "g"), (_, value) => (value ? `<${name}=${value}>` : `<${name}>`));
  }
  assert.doesNotMatch(text, /[` ]--[a-z]/, `a flag is named by the ${front} front`);
  return text;
}

const neutralJson = (value, front) => JSON.parse(neutral(JSON.stringify(value), front));
const said = ({ message, hints }) => [message, ...hints];

function viaCommandLine(question, subject, options, ...more) {
  const flags = Object.entries(options).flatMap(([name, value]) => (value === false ? [] : `--${kebab(name)}${value === true ? "" : `=${value}`}`));
  return spawnSync(BINARY, [question, question === "diagnose" ? "-" : subject, ...flags, ...more], { input: subject, encoding: "utf8" });
}

function viaRust(question, subject, options) {
  const cargo = ["run", "--quiet", "--locked", "--example", "ask", "--", question, subject, JSON.stringify(options)];
  return JSON.parse(execFileSync("cargo", cargo, { cwd: ROOT, encoding: "utf8" }));
}

async function viaJavaScript(question, subject, options) {
  const keys = Object.fromEntries(Object.entries(options).map(([name, value]) => [camel(name), value]));
  return api[question](question in FILE_ATTRIBUTES ? readFileSync(subject) : subject, keys).catch((error) => {
    assert(error instanceof api.InputError, error);
    return { refusal: { kind: error.kind, message: error.message, hints: error.hints } };
  });
}

/** The element's state and its text, with the cells of each row between tabs. */
async function viaElement(t, question, subject, options) {
  const attributes = { view: VIEWS[question] ?? "topology" };
  if (question in FILE_ATTRIBUTES) attributes[FILE_ATTRIBUTES[question]] = `/examples/${path.basename(subject)}`;
  else if (question !== "diagnose") attributes.source = subject;
  for (const [name, value] of Object.entries(options)) {
    if (name === "no_soft_placement") attributes.soft = "off";
    else if (question === "diagnose") Object.assign(attributes, { source: value, "job-machine": "" });
    else attributes[RENAMED_ATTRIBUTES[name] ?? kebab(name)] = { true: "", false: "off" }[value] ?? String(value);
  }
  const page = await open(t, browser, `${server.origin}/index.html`);
  await page.evaluate(([attributes, text]) => {
    const element = Object.assign(document.createElement("device-explorer"), { textContent: text });
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    document.body.replaceChildren(element);
  }, [attributes, question === "diagnose" ? subject : ""]);
  return { state: await settled(page), text: neutral(await page.locator(".page").innerText(), "page") };
}

/** The terminal's sentences and titled tables, which are what the page draws too. The rest stands for the picture. */
function sharedLines(printed, question) {
  const [first, ...paragraphs] = printed.split("\n\n").map((paragraph) => paragraph.trimEnd().split("\n"));
  const isNote = (line) => /^ *(error|warning|note|hint): /.test(line);
  const tables = paragraphs.filter(([title]) => /^(Mesh|Estimated|Shards|Numbering)/.test(title)).flatMap((lines) => lines.slice(2));
  // The page turns the fixes of a placement into buttons.
  const notes = question === "place" ? [] : printed.split("\n").filter(isNote).map((line) => line.replace(/^ *\w+: /, ""));
  return [first[0], ...notes, ...tables.map((row) => row.replace("--split-physical-axes", "`$&`"))];
}

for (const [status, question, subject, options, notInRust] of CASES) {
  test(`${question} ${path.basename(subject).slice(0, 20).trim()} ${JSON.stringify(options)}`, async (t) => {
    const printed = viaCommandLine(question, subject, options);
    assert.equal(printed.status, status, printed.stderr);
    const js = neutralJson(await viaJavaScript(question, subject, options), "js");
    const rust = notInRust ? js : neutralJson(viaRust(question, subject, options), "rust");
    const element = await viaElement(t, question, subject, options);
    const squeezed = (text) => text.replaceAll("`", "").replace(/\s+/g, " ").trim();
    const assertShown = (line) => assert(squeezed(element.text).includes(squeezed(line)), `${line}\nis not in\n${element.text}`);
    assert.equal(element.state, status === 2 ? "error" : "ready");
    if (status === 2) {
      assert.equal(js.refusal.kind, rust.refusal.kind);
      const { subject: about, message, hints } = rust.refusal;
      assert.deepEqual(said(js.refusal), [about ? `${about}: ${message}` : message, ...hints]);
      const lines = neutral(printed.stderr, "flag").trimEnd().split("\n");
      assert.equal(lines.length, said(rust.refusal).length);
      said(rust.refusal).forEach((words, index) => assert(lines[index].endsWith(words), `${lines[index]}\ndoes not end with\n${words}`));
      said(rust.refusal).forEach(assertShown);
    } else {
      const report = neutralJson(JSON.parse(viaCommandLine(question, subject, options, "--json").stdout), "flag");
      assert.deepEqual(js, report);
      assert.deepEqual(rust, report);
      sharedLines(printed.stdout, question).forEach((line) => assertShown(neutral(line, "flag")));
    }
  });
}

test("a switch that is neither on nor off is refused wherever it can be written", async (t) => {
  const options = { shape: "4,4", optimize: "maybe" };
  const { refusal } = neutralJson(await viaJavaScript("mesh", "v5e:4x4", options), "js");
  assert.equal(refusal.message, "<optimize> cannot be `maybe`");
  const element = await viaElement(t, "mesh", "v5e:4x4", options);
  assert(element.state === "error" && element.text.includes("<optimize> cannot be maybe"), element.text);
  assert.equal(viaCommandLine("mesh", "v5e:4x4", options).status, 2);
});
