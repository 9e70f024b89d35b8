/** Batch uploads. They go on while the reader works elsewhere, and show in a tray that every screen has. */
import { withQuery } from "../kit/address.js";
import { announce, el, fill } from "../kit/dom.js";
import { notice, theirs } from "../kit/parts.js";
import { counted } from "../kit/words.js";
import { SILENCE_SECONDS, SILENT, UNREACHABLE, createOnce, refusal } from "./api.js";
import { currentKey } from "./session.js";

export const uploadTray = el("aside.tray", { "aria-label": "Uploads" });
const unfinished = new Set();
let lastInLine = Promise.resolve();

export function isUploading() {
  return unfinished.size > 0;
}

/** Files go one after another. If `onAccepted(batchId)` returns true, it has shown the batch, and the tray need not. */
export class Upload {
  #file;
  #parameters;
  #onAccepted;
  #stop;
  #state = el("span.muted");
  #bar = el("progress", { max: 1, "aria-label": "Bytes sent" });
  #node = el("div.card.upload");

  constructor(file, parameters, onAccepted) {
    this.#file = file;
    this.#parameters = parameters;
    this.#onAccepted = onAccepted;
    uploadTray.append(this.#node);
  }

  start() {
    const stop = (this.#stop = new AbortController());
    unfinished.add(this);
    this.#bar.value = 0;
    this.#state.textContent = "Waiting";
    this.#show("Stop", this.#bar, this.#state);
    lastInLine = lastInLine.then(() => stop.signal.aborted || this.#run(stop.signal));
  }

  close() {
    this.#stop.abort();
    unfinished.delete(this);
    this.#node.remove();
  }

  #show(closing, ...content) {
    const close = el("button.link", { type: "button", "data-key": "close", onclick: () => this.close() }, closing);
    fill(this.#node, el("div.upload-head", el("strong", theirs(this.#file.name)), close), content);
  }

  async #run(signal) {
    try {
      if (!this.#file.size) return this.#show("Dismiss", notice("bad", "This file is empty."));
      const { batch_id: id } = await createOnce(`upload.${this.#file.size}`, (headers) => this.#send(headers, signal));
      window.dispatchEvent(new Event("batchadded"));
      if (this.#onAccepted(id)) return this.close();
      this.#show("Dismiss", el("a", { href: `#/batches/${id}`, onclick: () => this.close() }, "Open the batch"));
      announce(`${this.#file.name} was accepted.`);
    } catch (error) {
      const again = el("div", el("button", { type: "button", onclick: () => this.start() }, "Upload again"));
      const isFinal = [400, 413, 415, 422].includes(error.status);
      this.#show("Dismiss", notice("bad", error.message), !isFinal && again);
    } finally {
      unfinished.delete(this);
    }
  }

  /** With XMLHttpRequest, since fetch does not report what it has sent. */
  #send(headers, signal) {
    const [request, key] = [new XMLHttpRequest(), currentKey()];
    let silence;
    const advance = (share) => {
      this.#bar.value = share;
      const sent = `${Math.floor(share * 100)}% of ${counted(Math.ceil(this.#file.size / 1000), "kilobyte")}`;
      this.#state.textContent = share < 1 ? sent : "Sent. The service is reading the rows.";
      // A large file can take the service minutes, so it is the reader who decides to stop.
      clearTimeout(silence);
      silence = setTimeout(() => (this.#state.textContent = SILENT), SILENCE_SECONDS * 1000);
    };
    request.open("POST", withQuery("v1/batches", { name: this.#file.name, ...this.#parameters }));
    request.responseType = "json";
    const all = { ...headers, Authorization: `Bearer ${key}`, "Content-Type": "application/octet-stream" };
    for (const [name, value] of Object.entries(all)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded }) => advance(loaded / this.#file.size);
    signal.addEventListener("abort", () => request.abort());
    advance(0);
    return new Promise((resolve, reject) => {
      request.onloadend = () => {
        clearTimeout(silence);
        const { status, response } = request;
        if (!status) reject(new Error(`${UNREACHABLE} Uploading again will not make a second batch.`));
        else if (status < 300) resolve(response);
        else reject(refusal(key, status, response ?? {}));
      };
      request.send(this.#file);
    });
  }
}

window.addEventListener("keychanged", () => {
  for (const upload of unfinished) upload.close();
  fill(uploadTray);
});
