// Keeps the stand-alone page and its address in step. The address is a link to the view; the history has the whole state.

import { bundle } from "./wasm.js";

/** @typedef {import("../device-explorer.js").Page} Page */

const TOKEN_KEY = "device-explorer-token";
/** Browsers refuse a page that rewrites its address too often, as typing or a held key would. */
const REPLACE_DELAY_MS = 150;

/** @type {{write: () => void, timer: ReturnType<typeof setTimeout>} | undefined} */
let pending;

/**
 * Shows what the fragment says, now and after Back. The bridge's token is taken out of the address once read.
 * @param {Page} page
 * @param {AbortSignal} signal
 */
export function followLocation(page, signal) {
  const follow = () => {
    takePending();
    const params = new URLSearchParams(location.hash.slice(1) || bundle?.view);
    connect(page, params.get("token"));
    if (params.has("token")) {
      params.delete("token");
      history.replaceState(null, "", addressOf(`${params}`));
    }
    page.show(params.toString(), history.state instanceof Uint8Array ? history.state : undefined);
  };
  addEventListener("popstate", follow, { signal });
  follow();
}

/** Connects with a new token, or else with the one that the tab has kept over a reload. @param {Page} page @param {string | null} token */
export function connect(page, token) {
  const server = serverAt(location);
  // Behind a proxy, many servers share an origin, and none may be offered another's token.
  const key = `${TOKEN_KEY} ${server}`;
  try {
    if (token) sessionStorage.setItem(key, token);
    token = sessionStorage.getItem(key);
  } catch {
    // Storage is switched off.
  }
  if (token && !bundle) page.connect(server, token);
}

/** The server of a page, with the path that a proxy has put it under. @param {URL | Location} address @returns {string} */
export function serverAt({ origin, pathname }) {
  return origin + pathname.replace(/\/(index\.html|bridge)?$/, "");
}

/** @param {string} fragment @param {Uint8Array} state @param {boolean} replace */
export function showInLocation(fragment, state, replace) {
  const overtaken = takePending();
  if (replace) {
    const write = () => history.replaceState(state, "", addressOf(fragment));
    pending = { write, timer: setTimeout(() => takePending()?.(), REPLACE_DELAY_MS) };
    return;
  }
  overtaken?.();
  history.pushState(state, "", addressOf(fragment));
}

/** A frame that previews a saved file has another base than its own address. @param {string} fragment @returns {string} */
function addressOf(fragment) {
  return `${location.href.split("#")[0]}#${fragment}`;
}

/** @returns {(() => void) | undefined} */
function takePending() {
  const taken = pending;
  pending = undefined;
  clearTimeout(taken?.timer);
  return taken?.write;
}
