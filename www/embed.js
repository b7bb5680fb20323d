// Defines <device-explorer>. It is a guest in somebody else's page: it loads nothing until it is nearly in sight, and
// leaves the URL, the keys and the scrolling alone unless it is the stand-alone page.

import { Host } from "./lib/host.js";
import { listenForInput } from "./lib/intake.js";
import { followLocation } from "./lib/location.js";
import { loadPage } from "./lib/wasm.js";

/** Attributes that are about the element. Every other one is a parameter of the view. */
const OWN_ATTRIBUTE = /^(id|class|style|title|lang|dir|role|slot|hidden|tabindex|state|theme|compact|standalone|bridge|(aria-|data-|on).*)$/;

const FRAME_STYLE = `
  :host { display: block; }
  :host([hidden]) { display: none; }
  :host([state="loading"]) { min-height: 240px; }
  .message { margin: 0; padding: 16px; border: 1px solid #8886; border-radius: 8px; font: 13px/1.5 system-ui, sans-serif; }`;

class DeviceExplorerElement extends HTMLElement {
  #shadow = this.attachShadow({ mode: "open" });
  #dark = matchMedia("(prefers-color-scheme: dark)");
  /** Ends all that one stay in the document has started. @type {AbortController | undefined} */
  #stay;

  constructor() {
    super();
    this.#shadow.addEventListener("keydown", (event) => keepOwnKeys(/** @type {KeyboardEvent} */ (event)));
  }

  connectedCallback() {
    // An element that is only being moved keeps its state.
    if (this.#stay) return;
    const { signal } = (this.#stay = new AbortController());
    this.setAttribute("state", "loading");
    this.#shadow.adoptedStyleSheets = [sheetOf(FRAME_STYLE)];
    this.#say("Loading device-explorer…");
    this.#start(signal).catch((error) => this.#fail(error, signal));
  }

  disconnectedCallback() {
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#stay?.abort();
      this.#stay = undefined;
    });
  }

  /** @param {AbortSignal} signal */
  async #start(signal) {
    const standalone = this.hasAttribute("standalone");
    if (!standalone) await nearlyInSight(this, signal);
    const { wasm, sheet, crashed } = await loadPage();
    if (signal.aborted) return;
    crashed.then((error) => this.#fail(error, signal));

    const root = document.createElement("div");
    root.className = "root";
    this.#shadow.adoptedStyleSheets = [...this.#shadow.adoptedStyleSheets, sheet];
    this.#shadow.replaceChildren(root);
    const host = new Host(this, standalone, signal);
    const page = new wasm.Page(root, host);
    signal.addEventListener("abort", () => page.destroy());

    const look = () => page.setLook(this.#isDark(), this.hasAttribute("compact"));
    const connect = () => {
      const address = URL.parse(this.getAttribute("bridge") ?? "");
      if (address) page.connect(address.origin, new URLSearchParams(address.hash.slice(1)).get("token") ?? "");
    };
    look();
    connect();
    this.#dark.addEventListener("change", look, { signal });
    listenForInput(standalone ? document : this, root, (files) => page.receive(files), signal);

    /** Inline text is an error in the Diagnose view, and a machine's listing in the others. */
    const inline = () => {
      const text = standalone ? "" : (this.textContent ?? "");
      const key = this.getAttribute("view") === "diagnose" ? "log" : "listing";
      return text.trim() ? [[key, wasm.keyOfText(text)]] : [];
    };
    if (standalone) followLocation(page, signal);
    else page.show(new URLSearchParams([...this.#parameters(), ...inline()]).toString());

    const observer = new MutationObserver((records) => {
      const names = new Set(records.map((record) => (record.target === this ? record.attributeName : null)));
      // A new machine forgets what belonged to the old one, so it goes first.
      for (const name of new Set(["source", "listing", ...names])) {
        if (!names.has(name)) continue;
        if (name === null) inline().forEach(([key, value]) => page.set(key, value));
        else if (name === "theme" || name === "compact") look();
        else if (name === "bridge") connect();
        else if (!OWN_ATTRIBUTE.test(name)) page.set(name, this.getAttribute(name));
      }
    });
    observer.observe(this, { attributes: true, childList: true, characterData: true, subtree: true });
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** @returns {string[][]} */
  #parameters() {
    return [...this.attributes].filter(({ name }) => !OWN_ATTRIBUTE.test(name)).map(({ name, value }) => [name, value]);
  }

  /** @returns {boolean} */
  #isDark() {
    const theme = this.getAttribute("theme")?.toLowerCase();
    return theme === "dark" || (theme !== "light" && this.#dark.matches);
  }

  /** @param {unknown} error @param {AbortSignal} signal */
  #fail(error, signal) {
    if (signal.aborted) return;
    this.#say(error instanceof Error ? error.message : String(error)).setAttribute("role", "alert");
    this.setAttribute("state", "error");
  }

  /** @param {string} text @returns {HTMLElement} */
  #say(text) {
    const message = Object.assign(document.createElement("p"), { className: "message", textContent: text });
    this.#shadow.replaceChildren(message);
    return message;
  }
}

/**
 * Docs sites turn the page on an arrow key and open their search on a letter, and many cannot see into a shadow root.
 * @param {KeyboardEvent} event
 */
function keepOwnKeys(event) {
  const isForField = event.target instanceof Element && event.target.matches("input, select, textarea, .table-frame");
  if (event.defaultPrevented || (isForField && !event.ctrlKey && !event.metaKey)) event.stopPropagation();
}

/** @param {string} css @returns {CSSStyleSheet} */
function sheetOf(css) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  return sheet;
}

/** Never settles if the element leaves first. @param {Element} element @param {AbortSignal} signal @returns {Promise<void>} */
function nearlyInSight(element, signal) {
  return new Promise((resolve) => {
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        resolve();
      },
      { rootMargin: "300px" },
    );
    observer.observe(element);
    signal.addEventListener("abort", () => observer.disconnect());
  });
}

if (!customElements.get("device-explorer")) customElements.define("device-explorer", DeviceExplorerElement);
