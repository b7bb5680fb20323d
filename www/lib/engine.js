// Sends requests to a worker, one at a time. The worker starts on first use, and a new one follows a cancel or a crash.

import { answerOn } from "./handler.js";
import { assetUrl, bundle, compile } from "./wasm.js";

/**
 * @typedef {import("./handler.js").Report} Report
 * @typedef {(stage: string, done: number, total?: number) => void} OnProgress
 * @typedef {PromiseWithResolvers<Uint8Array | Blob> & import("./handler.js").Question & {onProgress: OnProgress}} Job
 * @typedef {{port: MessagePort, worker?: Worker}} Line
 */

/** Some browsers block a worker without a word. */
const START_TIMEOUT_MS = 10_000;

let workersBlocked = false;
let instancesOnThisThread = 0;

export class Engine {
  /** The first is being answered. @type {Job[]} */
  #jobs = [];
  /** @type {Promise<Line> | undefined} */
  #line;

  /**
   * @param {Uint8Array} request
   * @param {Blob[]} files
   * @param {boolean} asBlob whether the response comes as a file, which this thread need not copy
   * @param {OnProgress} onProgress
   * @returns {Promise<Uint8Array | Blob>}
   */
  ask(request, files, asBlob, onProgress) {
    /** @type {Job} */
    const job = { ...Promise.withResolvers(), request, files, asBlob, onProgress };
    if (this.#jobs.push(job) === 1) this.#sendNext();
    return job.promise;
  }

  /** Starts the worker before it is needed. A failure shows when it is. */
  warm() {
    (this.#line ??= connect()).catch(() => {});
  }

  /** Ends the worker, and fails every request with `reason`. @param {string} reason */
  stop(reason) {
    this.#line?.then(hangUp, () => {});
    this.#line = undefined;
    for (const job of this.#jobs.splice(0)) job.reject(new Error(reason));
  }

  async #sendNext() {
    const [job] = this.#jobs;
    if (!job) return;
    try {
      const { port, worker } = await (this.#line ??= connect());
      if (job !== this.#jobs[0]) return;
      port.onmessage = ({ data }) => job === this.#jobs[0] && this.#receive(job, data);
      if (worker) worker.onerror = (event) => this.stop(event.message);
      port.postMessage({ request: job.request, files: job.files, asBlob: job.asBlob });
    } catch (error) {
      if (job === this.#jobs[0]) this.stop(String(error));
    }
  }

  /** @param {Job} job @param {Report} report */
  #receive(job, report) {
    if ("progress" in report) job.onProgress(...report.progress);
    if ("died" in report) this.stop(report.died);
    if ("response" in report) {
      this.#jobs.shift();
      job.resolve(report.response);
      this.#sendNext();
    }
  }
}

/** @param {Line} line */
function hangUp({ port, worker }) {
  port.close();
  worker?.terminate();
}

/** @returns {Promise<Line>} */
async function connect() {
  const module = await compile();
  const line = workersBlocked ? undefined : await startWorker(module).catch(() => undefined);
  if (line) return line;
  workersBlocked = true;
  const { port1, port2 } = new MessageChannel();
  // An instance of its own, so that running out of memory does not take the page with it.
  await answerOn(port2, module, `engine-${++instancesOnThisThread}`);
  return { port: port1 };
}

/** @returns {Worker} */
function newWorker() {
  const script = assetUrl("lib/worker.js");
  const urlOf = (/** @type {string} */ code) => URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  if (bundle) {
    // A file on disk may start only a classic worker. The module replaces `onmessage`, and is given the message.
    const start = `onmessage = (event) => import(${JSON.stringify(script)}).then(() => onmessage(event), reportError);`;
    return new Worker(urlOf(`self.deviceExplorerBundle = ${JSON.stringify({ urls: bundle.urls })}; ${start}`));
  }
  // A worker's own script must have the page's origin, but what it imports need not.
  return new Worker(new URL(script).origin === self.origin ? script : urlOf(`import ${JSON.stringify(script)};`), { type: "module" });
}

/** @param {WebAssembly.Module} module @returns {Promise<Line>} */
function startWorker(module) {
  return new Promise((resolve, reject) => {
    const worker = newWorker();
    const { port1: port, port2 } = new MessageChannel();
    const giveUp = () => {
      hangUp({ port, worker });
      reject(new Error("the worker did not start"));
    };
    const timer = setTimeout(giveUp, START_TIMEOUT_MS);
    worker.onerror = giveUp;
    port.onmessage = ({ data }) => {
      clearTimeout(timer);
      if (data.ready) resolve({ port, worker });
      else giveUp();
    };
    worker.postMessage(module, [port2]);
  });
}
