// Starts the page from files in memory. `src/view/bundle.rs` puts this script and the files that it unpacks into a saved
// HTML file, and the notebook widget calls `startFrom`.

/** @param {Element} script @returns {Promise<[string, Blob]>} */
async function unpack(script) {
  const text = atob(script.textContent ?? "");
  const gzipped = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) gzipped[index] = text.charCodeAt(index);
  const content = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return [script.getAttribute("data-path") ?? "", await new Response(content).blob()];
}

/**
 * A file on disk may not import its neighbours, so each module becomes a `data:` URL, and so do its imports.
 * @param {Record<string, Blob>} files @param {string} path @returns {Promise<string>}
 */
async function urlOfModule(files, path) {
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const parts = (await files[path].text()).split(/(?<=^import .* from ")\.\/([^"]+)/m);
  const linked = await Promise.all(parts.map((part, index) => (index % 2 ? urlOfModule(files, folder + part) : part)));
  return `data:text/javascript;charset=utf-8,${encodeURIComponent(linked.join(""))}`;
}

/**
 * Defines the element, and gives the module that loads its wasm.
 * @param {Record<string, Blob>} files @param {string} [view] @returns {Promise<typeof import("./wasm.js")>}
 */
export async function startFrom(files, view) {
  const urls = { "device-explorer.js": "", "lib/worker.js": "", "embed.js": "" };
  for (const path of /** @type {(keyof typeof urls)[]} */ (Object.keys(urls))) urls[path] = await urlOfModule(files, path);
  Object.assign(globalThis, { deviceExplorerBundle: { files, urls, view } });
  await import(urls["embed.js"]);
  return import(await urlOfModule(files, "lib/wasm.js"));
}

const saved = document.querySelector("device-explorer[data-view]");
if (saved instanceof HTMLElement) {
  try {
    const files = await Promise.all([...document.querySelectorAll("script[data-path]")].map(unpack));
    await startFrom(Object.fromEntries(files), saved.dataset.view);
  } catch (error) {
    saved.textContent = `This saved view could not be opened (${error}). It may be cut short: ask for the file again.`;
  }
}
