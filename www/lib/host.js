// What the page, which is Rust, asks of the document around it. `src/frontend/ui/host.rs` declares the same members.

import { Engine } from "./engine.js";
import { showInLocation } from "./location.js";
import { assetUrl, bundle, fetchAsset } from "./wasm.js";

export class Host {
  #element;
  #signal;
  #engine = new Engine();
  assetUrl = assetUrl;

  /** @param {HTMLElement} element @param {boolean} standalone @param {AbortSignal} signal ends with the element's stay */
  constructor(element, standalone, signal) {
    this.#element = element;
    this.#signal = signal;
    /** Whether the element is the whole page, and so owns the URL. */
    this.standalone = standalone;
    signal.addEventListener("abort", () => this.cancel());
  }

  /** Starts the worker while the view that will need it is being drawn. */
  warm() {
    this.#engine.warm();
  }

  /** An address that is relative to the document, made absolute. @param {string} url @returns {string} */
  documentUrl(url) {
    return URL.parse(url, document.baseURI)?.href ?? url;
  }

  /** The address at which the stand-alone page shows a view. A saved file has none. @param {string} fragment @returns {string | undefined} */
  link(fragment) {
    return bundle ? undefined : `${this.standalone ? location.origin + location.pathname : assetUrl("index.html")}#${fragment}`;
  }

  /** Whether the page's files are out of other computers' reach. @returns {boolean} */
  isPrivate() {
    if (bundle) return true;
    const { hostname, pathname } = new URL(assetUrl(""));
    // Jupyter's proxy lets only its own user in.
    return /^(127(\.\d+){3}|0\.0\.0\.0|\[::1\]|(.*\.)?localhost)$/.test(hostname) || /\/proxy\/\d+\/$/.test(pathname);
  }

  /** A file that is shipped with the page. @param {string} path @returns {Promise<Blob>} */
  async asset(path) {
    return (await fetchAsset(path)).blob();
  }

  /** @param {string} fragment a link to the view @param {Uint8Array} state all of it @param {boolean} replace whether Back skips the change */
  navigate(fragment, state, replace) {
    if (this.standalone) showInLocation(fragment, state, replace);
  }

  /** @param {string} state */
  setState(state) {
    if (!this.#signal.aborted && this.#element.getAttribute("state") !== state) this.#element.setAttribute("state", state);
  }

  /** @param {string[]} devices @param {string} [node] */
  announceSelection(devices, node) {
    const event = new CustomEvent("explorer-select", { bubbles: true, detail: { devices, node: node ?? null } });
    // A listener may change the element, which must not happen in the middle of its update.
    queueMicrotask(() => this.#element.dispatchEvent(event));
  }

  /** @type {Engine["ask"]} */
  ask(request, files, asBlob, onProgress) {
    return this.#engine.ask(request, files, asBlob, onProgress);
  }

  cancel() {
    this.#engine.stop("cancelled");
  }
}
