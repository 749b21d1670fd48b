// Downloads Python and the doctor once, and runs them in a worker that can be stopped at any moment.
import manifest from "./manifest.js";

const TYPES = { js: "text/javascript", mjs: "text/javascript", wasm: "application/wasm" };

export class Engine {
  #files;
  #ready;
  #worker;
  #abort = new AbortController();

  /** `onProgress(phase, share)` hears of "download", "start" and "read". The share is undefined where unknown. */
  constructor(onProgress) {
    this.onProgress = onProgress;
  }

  /** Resolves once the doctor can answer. */
  start() {
    const signal = this.#abort.signal;
    return (this.#ready ??= this.#start(signal).catch((error) => {
      if (!signal.aborted) this.cancel();
      throw error;
    }));
  }

  async diagnose(input) {
    const signal = this.#abort.signal;
    await this.start();
    this.onProgress("read", 0);
    return this.#ask(input, signal);
  }

  /** Rejects what is under way with an AbortError. What was downloaded is kept. */
  cancel() {
    this.#abort.abort();
    this.#abort = new AbortController();
    this.#worker?.terminate();
    this.#ready = undefined;
  }

  async #start(signal) {
    if (!this.#files) {
      this.#files = await this.#download(signal);
      forbidRequests();
    }
    signal.throwIfAborted();
    this.onProgress("start");
    // A worker made from a blob inherits the page's security policy; one made from an address would have none.
    this.#worker = new Worker(URL.createObjectURL(this.#files["worker.js"]), { type: "module" });
    await this.#ask({ engine: this.#files }, signal);
  }

  async #download(signal) {
    const total = Object.values(manifest.sizes).reduce((sum, size) => sum + size);
    let done = 0;
    const get = async (name) => {
      const response = await fetch(`engine/${name}`, { signal });
      if (!response.ok) throw new Error(`${name} could not be loaded (status ${response.status}).`);
      const reader = response.body.getReader();
      const pieces = [];
      for (let piece; !(piece = await reader.read()).done; ) {
        pieces.push(piece.value);
        this.onProgress("download", (done += piece.value.length) / total);
      }
      return [name, new Blob(pieces, { type: TYPES[name.split(".").pop()] ?? "" })];
    };
    this.onProgress("download", 0);
    return Object.fromEntries(await Promise.all(Object.keys(manifest.sizes).map(get)));
  }

  #ask(message, signal) {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.onabort = () => reject(signal.reason);
      this.#worker.onerror = (event) => reject(new Error(event.message ?? "The worker could not start."));
      this.#worker.onmessage = ({ data }) => {
        if ("progress" in data) this.onProgress("read", data.progress < 1 ? data.progress : undefined);
        else if ("fault" in data) reject(new Error(data.fault));
        else resolve(data);
      };
      this.#worker.postMessage(message);
    });
  }
}

/** Policies add up and cannot be taken back, so from here on the browser itself refuses any request. */
function forbidRequests() {
  const policy = document.createElement("meta");
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = "connect-src 'none'; script-src blob: 'wasm-unsafe-eval'";
  document.head.append(policy);
}
