// Turns drops and pastes into files. What they hold is for the page to find out.

const GRAPH_FILES = ["saved_model.pb", "saved_model.pbtxt"];
/** Enough for `model/1/saved_model.pb`, without walking a home folder that was dropped by mistake. */
const MAX_FOLDERS = 64;

/**
 * @param {Document | HTMLElement} area where drops and pastes count
 * @param {HTMLElement} root gets the class `dropping` during a drag
 * @param {(files: File[]) => void} receive
 * @param {AbortSignal} signal
 */
export function listenForInput(area, root, receive, signal) {
  /** @template {keyof GlobalEventHandlersEventMap} K @param {K} type @param {(event: GlobalEventHandlersEventMap[K]) => void} listener */
  const on = (type, listener) => area.addEventListener(type, /** @type {EventListener} */ (listener), { signal });
  on("dragover", (event) => {
    event.preventDefault();
    root.classList.add("dropping");
  });
  on("dragleave", () => root.classList.remove("dropping"));
  on("drop", async (event) => {
    event.preventDefault();
    root.classList.remove("dropping");
    if (event.dataTransfer?.types.length) receive(await filesOf(event.dataTransfer));
  });
  on("paste", async (event) => {
    const data = event.clipboardData;
    const text = data?.getData("text/plain").trim() ?? "";
    if (!data || (!text && data.files.length === 0) || belongsToField(event.composedPath()[0], text)) return;
    event.preventDefault();
    // A restarted server prints a new address. Its port may not be the forwarded one, so only the token is taken.
    const token = area === document && /^http:\S+#token=([\w-]+)$/.exec(text)?.[1];
    if (token) location.hash += `&token=${token}`;
    else receive(await filesOf(data));
  });
}

/** A field keeps what is pasted into it, but the header's box keeps only a machine's name. @param {EventTarget} target @param {string} text @returns {boolean} */
function belongsToField(target, text) {
  if (target instanceof HTMLTextAreaElement) return true;
  if (!(target instanceof HTMLInputElement) || !["text", "search", "number"].includes(target.type)) return false;
  return target.closest(".intake") ? /^[\w:=,-]{1,40}$/.test(text) : text !== "" && !text.includes("\n");
}

/** A folder gives only its graph, so its weights are never read. @param {DataTransfer} data @returns {Promise<File[]>} */
async function filesOf(data) {
  const folder = [...data.items].map((item) => item.webkitGetAsEntry()).find((entry) => entry?.isDirectory);
  if (folder) return graphIn(folder).catch(() => []);
  return data.files.length > 0 ? [...data.files] : [new File([data.getData("text/plain")], "pasted text")];
}

/** @param {FileSystemEntry} top @returns {Promise<File[]>} */
async function graphIn(top) {
  const folders = [top];
  for (const folder of folders) {
    const entries = await entriesOf(/** @type {FileSystemDirectoryEntry} */ (folder));
    const graph = /** @type {FileSystemFileEntry | undefined} */ (entries.find((entry) => GRAPH_FILES.includes(entry.name)));
    if (graph) return [await new Promise((resolve, reject) => graph.file(resolve, reject))];
    folders.push(...entries.filter((entry) => entry.isDirectory).slice(0, MAX_FOLDERS - folders.length));
  }
  return [];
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
