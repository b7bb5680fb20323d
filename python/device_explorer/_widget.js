// The browser's side of `_widget.py`: one <device-explorer> for each view of a widget.

/**
 * @typedef {{devices: string[], node: string | null}} Selection
 * @typedef {DataView<ArrayBuffer>} Gzipped
 * @typedef {Awaited<ReturnType<typeof import("../../www/lib/unpack.js").startFrom>>} Loader
 * @typedef {{loader?: Promise<Loader>, inputs: number}} Tab
 *
 * @typedef {object} Traits
 * @property {string} _page a reference to the model that has the page's files
 * @property {Record<string, string>} _attributes
 * @property {Record<string, {name: string, content: Gzipped}>} _inputs by attribute
 * @property {Selection} selection
 *
 * @typedef {object} Model
 * @property {<K extends keyof Traits>(name: K) => Traits[K]} get
 * @property {(name: "selection", value: Selection) => void} set
 * @property {() => void} save_changes
 * @property {(event: string, listener: () => void) => void} on
 * @property {{get_model: (id: string) => Promise<{get: (name: "files") => Record<string, Gzipped>}>}} widget_manager
 */

/** This module is loaded anew for each widget, so what they share is kept on the window. @type {Tab} */
const tab = (/** @type {any} */ (globalThis).deviceExplorerWidgets ??= { inputs: 0 });

export default () => {
  /** The views of one widget share its inputs. @type {Promise<Record<string, string>> | undefined} */
  let held;
  return {
    /** @param {{model: Model, el: HTMLElement}} view @returns {Promise<() => void>} */
    async render({ model, el }) {
      const element = document.createElement("device-explorer");
      try {
        const inputs = await (held ??= holdInputs(model));
        for (const [name, value] of Object.entries({ ...model.get("_attributes"), ...inputs })) element.setAttribute(name, value);
      } catch (error) {
        held = undefined;
        el.textContent = `device-explorer could not start (${error}). Run the cell again.`;
        return () => {};
      }
      // Otherwise JupyterLab takes keys such as `x` and `d d`, and removes the cell.
      element.dataset.lmSuppressShortcuts = "true";
      shareSelection(model, element);
      el.append(element);
      return element.hasAttribute("theme") ? () => {} : followTheme(element);
    },
  };
};

/** Gives the attributes that name the inputs. @param {Model} model @returns {Promise<Record<string, string>>} */
async function holdInputs(model) {
  tab.loader ??= startPage(model).catch((error) => {
    tab.loader = undefined;
    throw error;
  });
  const { wasm } = await (await tab.loader).loadPage();
  return mapValues(model.get("_inputs"), async ({ name, content }) => {
    const number = ++tab.inputs;
    wasm.hold(number, await gunzip(content));
    return `@${number}:${name}`;
  });
}

/** @param {Model} model @returns {Promise<Loader>} */
async function startPage(model) {
  const page = await model.widget_manager.get_model(model.get("_page").replace("IPY_MODEL_", ""));
  const files = await mapValues(page.get("files"), gunzip);
  const { startFrom } = await import(`data:text/javascript;charset=utf-8,${encodeURIComponent(await files["lib/unpack.js"].text())}`);
  return startFrom(files);
}

/** @param {Model} model @param {HTMLElement} element */
function shareSelection(model, element) {
  /** @type {Selection} */
  let shown = { devices: [], node: null };
  const show = () => {
    const { devices, node } = model.get("selection");
    if (devices.join() !== shown.devices.join()) element.setAttribute("selected", devices.join());
    if (node !== shown.node) element.setAttribute("node", node ?? "");
    shown = { devices, node };
  };
  show();
  model.on("change:selection", show);
  element.addEventListener("explorer-select", (event) => {
    shown = /** @type {CustomEvent<Selection>} */ (event).detail;
    model.set("selection", shown);
    model.save_changes();
  });
}

/** Outside Jupyter's own fronts the element follows the system. @param {HTMLElement} element @returns {() => void} what ends it */
function followTheme(element) {
  const follow = () => {
    const isLight = document.body.dataset.jpThemeLight;
    if (isLight) element.setAttribute("theme", isLight === "true" ? "light" : "dark");
  };
  const observer = new MutationObserver(follow);
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  follow();
  return () => observer.disconnect();
}

/** @param {Gzipped} content @returns {Promise<Blob>} */
function gunzip(content) {
  return new Response(new Blob([content]).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
}

/** @template A, B @param {Record<string, A>} record @param {(value: A) => Promise<B>} change @returns {Promise<Record<string, B>>} */
async function mapValues(record, change) {
  return Object.fromEntries(await Promise.all(Object.entries(record).map(async ([key, value]) => [key, await change(value)])));
}
