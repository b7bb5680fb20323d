// The command line's answers as plain objects, in a browser and in Node. `npm/types.d.ts` documents each function.

import { compile, instantiate, readAsset } from "./lib/wasm.js";

/**
 * @typedef {typeof import("../npm/types.js")} Types
 * @typedef {import("../npm/types.js").Content} Content
 * @typedef {import("../npm/types.js").Source} Source
 * @typedef {[names: string[], contents: Uint8Array[]]} NamedBytes
 * @typedef {{api: import("./device-explorer.js").Api, hasRegistry: boolean, panic?: string}} Instance
 */

/** Unusable input: what the command line reports with exit status 2. */
export class InputError extends Error {
  name = "InputError";

  /** @param {import("../npm/types.js").Diagnostic} diagnostic */
  constructor({ kind, subject, message, hints }) {
    super(subject ? `${subject}: ${message}` : message);
    this.kind = kind;
    this.hints = hints;
  }
}

/** @type {Types["devices"]} */
export const devices = (source, options) => run("devices", { ...options, devices: source });
/** @type {Types["links"]} */
export const links = (source, options) => run("links", { ...options, devices: source });
/** @type {Types["cluster"]} */
export const cluster = (source, options) => run("cluster", { ...options, devices: source });
/** @type {Types["collective"]} */
export const collective = (source, options) => run("collective", { ...options, devices: source });
export const topology = /** @type {Types["topology"]} */ (overloaded("topology"));
export const mesh = /** @type {Types["mesh"]} */ (overloaded("mesh"));
/** @type {Types["assign"]} */
export const assign = (source, options) => run("assign", { ...options, devices: source });
/** @type {Types["place"]} */
export const place = async (/** @type {Content} */ model, /** @type {object} */ options) => run("place", options, await bytesOf(model));
/** @type {Types["diagnose"]} */
export const diagnose = async (/** @type {Source} */ texts, /** @type {unknown} */ options = undefined) =>
  // As a callback of `map`, it is given an index.
  run("diagnose", { ...(typeof options === "object" && options), texts: await allBytesOf(texts) });

/** @type {Types["program"]} */
export const program = async (files, { against, ...options } = {}) =>
  run("program", { ...options, files: await namedBytesOf(files), against: against === undefined || against === null ? undefined : await namedBytesOf(against) });

/** A question whose options decide the type of its answer. @param {string} command @returns {(source: Source, options?: object) => Promise<never>} */
function overloaded(command) {
  return (source, options) => run(command, { ...options, devices: source });
}

/** @type {Promise<Instance> | undefined} */
let current;
let instances = 0;

/** @template T @param {string} command @param {{devices?: Source, compare?: Source, texts?: Uint8Array[], files?: NamedBytes, against?: NamedBytes}} options @param {Uint8Array} [file] @returns {Promise<T>} */
async function run(command, options, file) {
  const plain = { ...options };
  for (const key of /** @type {const} */ (["devices", "compare"])) {
    if (plain[key] !== undefined) plain[key] = await plainSource(plain[key]);
  }
  const instance = await (current ??= start());
  if (command === "place" && !instance.hasRegistry) {
    call(instance, "registry", await readAsset("data/registry.txt.gz"), {});
    instance.hasRegistry = true;
  }
  return call(instance, command, file, plain);
}

/** @template T @param {Instance} instance @param {string} command @param {Uint8Array | undefined} file @param {object} options @returns {T} */
function call(instance, command, file, options) {
  let outcome;
  try {
    outcome = JSON.parse(instance.api.run(command, file, options));
  } catch (cause) {
    // An instance that has trapped is of no more use, so the next call starts another.
    current = undefined;
    throw new Error(`device-explorer failed: ${instance.panic ?? cause}`, { cause });
  }
  if (outcome.refusal) throw new InputError(outcome.refusal);
  return outcome.answer;
}

/** @returns {Promise<Instance>} */
async function start() {
  try {
    const wasm = await instantiate(compile(), (message) => (instance.panic = message), `api-${++instances}`);
    /** @type {Instance} */
    const instance = { api: wasm.Api.start(), hasRegistry: false };
    return instance;
  } catch (error) {
    current = undefined;
    throw error;
  }
}

/** A string, which may be a built-in name, or listings as bytes. @param {Source} source @returns {Promise<string | Uint8Array[]>} */
async function plainSource(source) {
  return typeof source === "string" ? source : allBytesOf(source);
}

/** @param {Source} contents @returns {Promise<Uint8Array[]>} */
function allBytesOf(contents) {
  return Promise.all((Array.isArray(contents) ? contents : [contents]).map(bytesOf));
}

/** @param {import("../npm/types.js").ProgramFiles} files @returns {Promise<NamedBytes>} */
async function namedBytesOf(files) {
  const isDump = typeof files === "object" && files !== null && Object.getPrototypeOf(files) === Object.prototype;
  const named = /** @type {Record<string, Content>} */ (isDump ? files : { "": files });
  return [Object.keys(named), await allBytesOf(Object.values(named))];
}

/** @param {Content} content @returns {Promise<Uint8Array>} */
async function bytesOf(content) {
  if (typeof content === "string") return new TextEncoder().encode(content);
  if (content instanceof Uint8Array) return content;
  if (content instanceof ArrayBuffer) return new Uint8Array(content);
  if (content instanceof Blob) return new Uint8Array(await content.arrayBuffer());
  throw new TypeError("expected a string, a Uint8Array, an ArrayBuffer or a Blob");
}
