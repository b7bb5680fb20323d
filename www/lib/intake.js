// Turns drops and pastes into files. What they hold is for the page to find out.

const GRAPH_FILES = ["saved_model.pb", "saved_model.pbtxt"];
/** Enough for many versions of a model, without walking a home folder that was dropped by mistake. */
const MAX_FOLDERS = 1000;
/** One more than the page takes, so that it can say why it refuses them. */
const MAX_FILES = 40_001;

/**
 * @typedef {object} Receiver
 * @property {(files: File[], isToCompare: boolean) => void} receive a file without a name is a text
 * @property {(token: string) => void} [connect]
 */

/**
 * @param {Document | HTMLElement} area where drops and pastes count
 * @param {HTMLElement} root gets the class `dropping` during a drag
 * @param {Receiver} receiver
 * @param {AbortSignal} signal
 */
export function listenForInput(area, root, { receive, connect }, signal) {
  /** @template {keyof GlobalEventHandlersEventMap} K @param {K} type @param {(event: GlobalEventHandlersEventMap[K]) => void} listener */
  const on = (type, listener) => area.addEventListener(type, /** @type {EventListener} */ (listener), { signal });
  /** @param {Event} event @param {Promise<File[]> | File[]} files */
  const take = async (event, files) => {
    const isToCompare = isWithin(event, ".compare");
    event.preventDefault();
    receive(await files, isToCompare);
  };
  on("dragover", (event) => {
    event.preventDefault();
    root.classList.add("dropping");
  });
  on("dragleave", () => root.classList.remove("dropping"));
  on("drop", (event) => {
    event.preventDefault();
    root.classList.remove("dropping");
    const data = event.dataTransfer;
    if (data?.types.includes("Files") || data?.getData("text/plain").trim()) take(event, filesOf(data));
  });
  on("paste", (event) => {
    const data = event.clipboardData;
    const text = data?.getData("text/plain").trim() ?? "";
    if (!data || (!text && data.files.length === 0) || belongsToField(event, text)) return;
    // A restarted server prints a new address. Its port may not be the forwarded one, so only the token is taken.
    const token = /^https?:\S+#token=([\w-]+)$/.exec(text)?.[1];
    if (!token || !connect) return take(event, filesOf(data));
    event.preventDefault();
    connect(token);
  });
  // A phone's keyboard pastes without a paste event, and the box would join the lines.
  on("beforeinput", (event) => {
    if (isWithin(event, ".intake") && event.data?.trim().includes("\n")) take(event, [new File([event.data], "")]);
  });
}

/** @param {Event} event @param {string} selector @returns {boolean} */
function isWithin(event, selector) {
  const [target] = event.composedPath();
  return target instanceof Element && target.closest(selector) !== null;
}

/** A field keeps what is pasted into it, but the header's box keeps only a machine's name. @param {Event} event @param {string} text @returns {boolean} */
function belongsToField(event, text) {
  if (isWithin(event, ".intake > input")) return /^[\w:=,-]{1,40}$/.test(text);
  if (isWithin(event, "textarea")) return text !== "";
  return isWithin(event, "input[type=text], input[type=search]") && text !== "" && !text.includes("\n");
}

/** A model's folder gives only its graphs, so its weights are never read. Any other gives all its files. @param {DataTransfer} data @returns {Promise<File[]>} */
async function filesOf(data) {
  const entries = [...data.items].filter(({ kind }) => kind === "file").map((item) => item.webkitGetAsEntry());
  const folders = entries.filter((entry) => entry?.isDirectory);
  const files = [...data.files].filter((_, index) => !entries[index]?.isDirectory);
  if (entries.length === 0) return [new File([data.getData("text/plain")], "")];
  const roots = /** @type {FileSystemDirectoryEntry[]} */ (folders);
  const graphs = await graphsIn([...roots]).catch(() => []);
  return [...(graphs.length > 0 ? graphs : await allIn(roots).catch(() => [])), ...files];
}

/** Without hidden files. @param {FileSystemDirectoryEntry[]} folders @returns {Promise<File[]>} */
async function allIn(folders) {
  const found = [];
  for (const folder of folders) {
    if (found.length >= MAX_FILES) break;
    for (const entry of (await entriesOf(folder)).filter(({ name }) => !name.startsWith("."))) {
      if (entry.isFile) found.push(/** @type {FileSystemFileEntry} */ (entry));
      else folders.push(/** @type {FileSystemDirectoryEntry} */ (entry));
    }
  }
  return Promise.all(found.slice(0, MAX_FILES).map(namedByPath));
}

/** @param {FileSystemFileEntry} entry @returns {Promise<File>} */
async function namedByPath(entry) {
  return new File([await new Promise((resolve, reject) => entry.file(resolve, reject))], entry.fullPath.slice(1));
}

/** @param {FileSystemDirectoryEntry[]} folders @returns {Promise<File[]>} */
async function graphsIn(folders) {
  const graphs = [];
  for (const folder of folders) {
    const entries = await entriesOf(folder);
    const graph = /** @type {FileSystemFileEntry | undefined} */ (entries.find((entry) => GRAPH_FILES.includes(entry.name)));
    if (graph) {
      graphs.push(await namedByPath(graph));
      continue;
    }
    // If there are too many, the highest versions are among those that are looked into.
    const inner = entries.filter((entry) => entry.isDirectory).sort((a, b) => b.name.localeCompare(a.name, "en", { numeric: true }));
    folders.push(.../** @type {FileSystemDirectoryEntry[]} */ (inner.slice(0, Math.max(0, MAX_FOLDERS - folders.length))));
  }
  return graphs;
}

/** @param {FileSystemDirectoryEntry} folder @returns {Promise<FileSystemEntry[]>} */
async function entriesOf(folder) {
  const reader = folder.createReader();
  const entries = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return entries;
    entries.push(...batch);
  }
}
