// Defines <device-explorer>. It is a guest in somebody else's page: it loads nothing until it is nearly in sight, and
// leaves the URL, the keys and the scrolling alone unless it is the stand-alone page.

import { Host } from "./lib/host.js";
import { listenForInput } from "./lib/intake.js";
import { connect as connectHere, followLocation, serverAt } from "./lib/location.js";
import { keepInSight } from "./lib/sight.js";
import { loadPage } from "./lib/wasm.js";

/** Attributes that are about the element. Every other one is a parameter of the view. */
const OWN_ATTRIBUTE = /^(id|class|style|title|lang|dir|role|slot|hidden|tabindex|state|theme|compact|standalone|bridge|(aria-|data-|on).*)$/;

const FRAME_STYLE = `
  :host { display: block; min-width: 0; }
  /* A size container has no width of its own, so this asks a flex or grid row for one, and gives way where there is less. */
  :host::before { content: ""; display: grid; grid-template-columns: minmax(0, 1100px); }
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
      if (address) page.connect(serverAt(address), new URLSearchParams(address.hash.slice(1)).get("token") ?? "");
    };
    look();
    connect();
    this.#dark.addEventListener("change", look, { signal });
    const area = standalone ? document : this;
    const reconnect = standalone ? (/** @type {string} */ token) => connectHere(page, token) : undefined;
    listenForInput(area, root, { receive: (files, isToCompare) => page.receive(files, isToCompare), connect: reconnect }, signal);
    keepInSight(root, area, signal);

    let inline = standalone ? undefined : this.#inlineText(wasm.keyOfText);
    const attributes = () => new URLSearchParams([...this.#parameters(), ...(inline ? [inline] : [])]).toString();
    if (standalone) followLocation(page, signal);
    else page.show(attributes());

    const observer = new MutationObserver((records) => {
      const names = new Set(records.map((record) => (record.target === this ? record.attributeName : null)));
      const changed = [...names].filter((name) => name !== null).filter((name) => !OWN_ATTRIBUTE.test(name));
      if (names.has("theme") || names.has("compact")) look();
      if (names.has("bridge")) connect();
      if (names.has(null) && !standalone) {
        inline = this.#inlineText(wasm.keyOfText);
        if (inline) changed.push(inline[0]);
      } else if (inline && names.has(inline[0])) inline = undefined;
      if (changed.length > 0) page.change(changed, attributes());
    });
    observer.observe(this, { attributes: true, childList: true, characterData: true, subtree: true });
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** @returns {string[][]} */
  #parameters() {
    return [...this.attributes].filter(({ name }) => !OWN_ATTRIBUTE.test(name)).map(({ name, value }) => [name, value]);
  }

  /** Inline text is an error in the Diagnose view, and a listing in the others. @param {(text: string) => string} keyOf @returns {string[] | undefined} */
  #inlineText(keyOf) {
    const isText = (/** @type {Node} */ node) => node instanceof Text || (node instanceof Element && node.slot !== "fallback");
    const text = [...this.childNodes].filter(isText).map((node) => node.textContent).join("");
    return text.trim() ? [this.getAttribute("view") === "diagnose" ? "log" : "listing", keyOf(text)] : undefined;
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
