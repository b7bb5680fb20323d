// Fetches and compiles the wasm once, for all elements, their workers and the JavaScript API.

/** @typedef {typeof import("../device-explorer.js")} Wasm */

/**
 * Set by `unpack.js` in a saved HTML file or a notebook: the files, the addresses of the modules, and the saved view.
 * @type {{files: Record<string, Blob>, urls: Record<string, string>, view?: string} | undefined}
 */
export const bundle = Reflect.get(globalThis, "deviceExplorerBundle");

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;
/** @type {ReturnType<typeof startPage> | undefined} */
let page;

/** The address of a file that is shipped with the page. @param {string} path @returns {string} */
export function assetUrl(path) {
  return bundle ? (bundle.urls[path] ?? path) : new URL(`../${path}`, import.meta.url).href;
}

/** @returns {Promise<WebAssembly.Module>} */
export function compile() {
  compiled ??= fetchModule().catch((error) => {
    compiled = undefined;
    throw new Error(
      `device-explorer could not load ${assetUrl("device-explorer_bg.wasm")}: ${error.message}. ` +
        "From another origin it must be sent with Access-Control-Allow-Origin, and a Content-Security-Policy must " +
        "allow 'wasm-unsafe-eval'.",
    );
  });
  return compiled;
}

/** @param {string} path @returns {Promise<Uint8Array>} */
export async function readAsset(path) {
  return new Uint8Array(await (await fetchAsset(path)).arrayBuffer());
}

/** @param {string} path @returns {Promise<Response>} */
export async function fetchAsset(path) {
  if (bundle) return path in bundle.files ? new Response(bundle.files[path]) : Promise.reject(new Error("it is not in this file"));
  const url = new URL(assetUrl(path));
  // Node's `fetch` reads no files.
  const files = globalThis.process?.getBuiltinModule?.("node:fs/promises");
  const response = files && url.protocol === "file:" ? new Response(new Uint8Array(await files.readFile(url))) : await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status} for ${path}`);
  return response;
}

/** @returns {Promise<WebAssembly.Module>} */
async function fetchModule() {
  const response = await fetchAsset("device-explorer_bg.wasm");
  // Streaming needs the right media type, which not every static server knows.
  if (response.headers.get("content-type") === "application/wasm") return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}

/**
 * An instance with memory of its own. The glue holds one instance, so each further one imports it under a new `name`.
 * @param {WebAssembly.Module | Promise<WebAssembly.Module>} module
 * @param {(message: string) => void} onPanic
 * @param {string} [name]
 * @returns {Promise<Wasm>}
 */
export async function instantiate(module, onPanic, name) {
  const glue = import(assetUrl("device-explorer.js") + (name ? `${bundle ? "#" : "?"}${name}` : ""));
  const [wasm, module_or_path] = await Promise.all([glue, module]);
  await wasm.default({ module_or_path });
  wasm.onPanic(onPanic);
  return wasm;
}

/** The instance that draws every element of this document. @returns {ReturnType<typeof startPage>} */
export function loadPage() {
  page ??= startPage().catch((error) => {
    page = undefined;
    throw error;
  });
  return page;
}

/** @returns {Promise<{wasm: Wasm, sheet: CSSStyleSheet, crashed: Promise<Error>}>} */
async function startPage() {
  /** @type {PromiseWithResolvers<Error>} */
  const crash = Promise.withResolvers();
  const wasm = await instantiate(compile(), (message) =>
    crash.resolve(new Error(`device-explorer stopped on an internal error. Reload the page to go on. (${message})`)),
  );
  for (const [path, content] of Object.entries(bundle?.files ?? {})) {
    if (path.startsWith("inputs/")) wasm.hold(Number(path.split("/")[1]), content);
  }
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(wasm.styles());
  return { wasm, sheet, crashed: crash.promise };
}
