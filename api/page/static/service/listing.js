import { currentAddress, withQuery } from "../kit/address.js";
import { el, fill, handsOff } from "../kit/dom.js";
import { table } from "../kit/parts.js";
import { follow, json } from "./api.js";
import { Feedback } from "./feedback.js";

const POLL_SECONDS = 2;

/** One page of a collection of the API, as a table. It is read again while any item `isOpen`. */
export class Listing {
  #layout;
  #signal;
  #loading = null;
  #feedback = new Feedback();
  #body = el("div");
  node = el("div", this.#feedback.node, this.#body);

  /** `layout.cells(item)` gives a row, and `layout.onPage(page)` sees each page that is shown. */
  constructor(layout, signal) {
    this.#layout = layout;
    this.#signal = signal;
  }

  /** Which page it is comes from the address. */
  load(path, filters = {}) {
    this.#loading?.abort();
    this.#loading = new AbortController();
    const signal = AbortSignal.any([this.#signal, this.#loading.signal]);
    let shown;
    const step = async () => {
      const page = await json(withQuery(path, { ...filters, after: currentAddress().query.after }), { signal });
      await handsOff();
      if (!signal.aborted && shown !== JSON.stringify(page)) this.#show(page);
      shown = JSON.stringify(page);
      return !page.items.some((item) => this.#layout.isOpen?.(item));
    };
    follow(step, signal, this.#feedback.report, POLL_SECONDS);
  }

  #show(page) {
    const { label, columns, cells, empty, onPage } = this.#layout;
    const { path, query } = currentAddress();
    const link = (text, after) => el("a", { href: withQuery(`#${path}`, { ...query, after }), "data-key": text }, text);
    const turns = [query.after && link("First page"), page.next_after && link("Next page", page.next_after)];
    fill(
      this.#body,
      page.items.length ? table(label, columns, page.items.map(cells)) : el("p.empty", empty),
      turns.some(Boolean) && el("div.pager.links", turns),
    );
    onPage?.(page);
  }
}
