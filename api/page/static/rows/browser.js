import { currentAddress, replaceQuery, withQuery } from "../kit/address.js";
import { announce, el, fill, focusHeading } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { badge, dropdown, notice, stepper, table, theirs } from "../kit/parts.js";
import { OUTCOMES, counted, figure, inWords } from "../kit/words.js";
import { ROW_OUTCOMES, charts } from "./charts.js";
import { digest } from "./digest.js";
import { matchingRows } from "./filter.js";

const PAGE_ROWS = 50;
const OUTCOME_FILTERS = {
  "": "All rows",
  failing: "Failing rows",
  ...Object.fromEntries(ROW_OUTCOMES.map((name) => [name, OUTCOMES[name].label])),
};

/**
 * Many checked rows: charts and a filtered table, or else one open row.
 * The list's address is `base`, and a row's is `base/rows/N`. `viewOf(row)` gives the content for a row with a result.
 */
export class RowBrowser {
  #base;
  #viewOf;
  #rows = [];
  /** How many rows there will be; null until that is known. */
  #total = null;
  #drawn = null;
  #tally = { rows: 0, outcomes: new Map(), reasons: new Map() };
  #filter = { outcome: "", reason: "", search: "" };
  #page = 1;
  #opened = null;
  #charts = el("div.charts");
  #table = el("div");
  #missing = el("div.stack");
  #steps = el("nav.row-steps", { "aria-label": "Rows" });
  #rowBody = el("div.stack");
  #rowPage = el("div.stack", this.#steps, this.#rowBody);
  #controls = {
    outcome: dropdown("Recommendation", OUTCOME_FILTERS),
    reason: dropdown("Reason", { "": "Any reason" }),
    search: el("input", { type: "search", "aria-label": "Search rows", placeholder: "Search ids and findings" }),
  };
  #filters = el("div.filters", Object.values(this.#controls));
  #card = el("section.card.flush", { "aria-label": "Rows", hidden: true }, this.#filters, this.#table);
  #list;
  node = el("div");

  constructor(base, head, viewOf) {
    this.#base = base;
    this.#viewOf = viewOf;
    for (const [facet, control] of Object.entries(this.#controls)) {
      control.addEventListener("input", () => this.#narrow(facet, control.value));
    }
    this.#list = el("div.stack", this.#missing, head, this.#charts, this.#card);
  }

  get size() {
    return this.#rows.length;
  }

  get hasRetryable() {
    return this.#rows.some((row) => row.isRetryable);
  }

  /** Takes the next line of results. It shows after `refresh`. */
  add(line) {
    const row = digest(line, this.size + 1);
    const countIn = (counts, name) => counts.set(name, (counts.get(name) ?? 0) + 1);
    this.#tally.rows = this.#rows.push(row);
    countIn(this.#tally.outcomes, row.outcome);
    for (const reason of row.reasons) countIn(this.#tally.reasons, reason);
  }

  /** Shows the rows that have been added, out of `total`. With no new row it leaves the screen alone. */
  refresh(total = this.size) {
    if (this.#drawn === this.size && this.#total === total) return;
    this.#total = total;
    this.#card.hidden = false;
    const row = this.#rows[this.#opened - 1];
    // A link to a row can be opened before that row has been read.
    if (row && this.#list.isConnected) this.open(this.#opened);
    else this.#draw();
  }

  /** Shows the row of that number, or the list for null, under the filter in the address. */
  open(number) {
    const { outcome, reason = "", search = "", page } = currentAddress().query;
    const cameFrom = this.#opened;
    const wasListed = this.#list.isConnected;
    const row = this.#rows[number - 1];
    this.#filter = { outcome: Object.hasOwn(OUTCOME_FILTERS, outcome) ? outcome : "", reason, search };
    this.#page = Math.max(1, parseInt(page) || 1);
    this.#opened = number;
    this.#draw();
    if (row) fill(this.#rowBody, this.#rowContent(row));
    if (row ? !this.#rowPage.isConnected : !wasListed) fill(this.node, row ? this.#rowPage : this.#list);
    if (row && wasListed) focusHeading(this.node);
    if (!row) this.node.querySelector(`[data-key="row-${cameFrom}"]`)?.focus();
  }

  #draw() {
    if (this.#total == null) return;
    this.#drawn = this.size;
    const row = this.#rows[this.#opened - 1];
    if (row) return fill(this.#steps, this.#stepsFrom(row));
    const offered = new Set([...this.#controls.reason.options].map((option) => option.value));
    for (const reason of new Set([...this.#tally.reasons.keys(), this.#filter.reason])) {
      if (!offered.has(reason)) this.#controls.reason.append(el("option", { value: reason }, inWords(reason)));
    }
    for (const [facet, control] of Object.entries(this.#controls)) {
      if (control.value !== this.#filter[facet]) control.value = this.#filter[facet];
    }
    const toggle = (facet, value) => this.#narrow(facet, this.#filter[facet] === value ? "" : value);
    fill(this.#missing, this.#opened != null && this.#whyMissing(this.#opened));
    fill(this.#charts, charts(this.#tally, this.#filter, toggle));
    fill(this.#table, this.#tablePage());
  }

  #whyMissing(number) {
    if (number >= 1 && number <= this.#total) return notice("idle", `Row ${figure(number)} opens when it is ready.`);
    return notice("bad", `There is no row ${figure(number)}: the last is row ${figure(this.#total)}.`);
  }

  #narrow(facet, value) {
    this.#filter[facet] = value;
    this.#turnTo(1);
    announce(`${counted(this.#matching().length, "row")} shown`);
  }

  #turnTo(page) {
    this.#page = page;
    replaceQuery(this.#query(page));
    this.#draw();
  }

  #matching() {
    return matchingRows(this.#rows, this.#filter);
  }

  #query(page) {
    return { ...this.#filter, page: page > 1 && page };
  }

  #address(row) {
    return withQuery(`${this.#base}/rows/${row.number}`, this.#filter);
  }

  #tablePage() {
    const rows = this.#matching();
    if (!rows.length) return el("p.empty", this.size ? "No row matches these filters." : "No row to show yet.");
    const page = Math.min(this.#page, Math.ceil(rows.length / PAGE_ROWS));
    const first = (page - 1) * PAGE_ROWS;
    const shown = rows.slice(first, first + PAGE_ROWS);
    const cells = (row) => [
      el("a.row-link", { href: this.#address(row), "data-key": `row-${row.number}` }, theirs(row.id)),
      badge(OUTCOMES[row.outcome]),
      row.total != null && el("span.tight", `${figure(row.passed)} of ${figure(row.total)}`),
      [
        row.reasons.length && el("strong.row-reasons", row.reasons.map(inWords).join(" · ")),
        row.finding && theirs(row.finding),
      ],
    ];
    return [
      table("Rows", ["Row", "Recommendation", "Claims passed", "Main finding"], shown.map(cells)),
      el(
        "div.pager",
        el("span.muted", `${figure(first + 1)}–${figure(first + shown.length)} of ${counted(rows.length, "row")}`),
        stepper("left", "Previous page", first > 0 && (() => this.#turnTo(page - 1))),
        stepper("right", "Next page", first + PAGE_ROWS < rows.length && (() => this.#turnTo(page + 1))),
      ),
    ];
  }

  #stepsFrom(row) {
    const rows = matchingRows(this.#rows, this.#filter, row);
    const position = rows.indexOf(row);
    const towards = (other) => other && (() => location.assign(this.#address(other)));
    const list = withQuery(this.#base, this.#query(Math.floor(position / PAGE_ROWS) + 1));
    const isFiltered = Object.values(this.#filter).some(Boolean);
    const place = [
      `Row ${figure(row.number)} of ${figure(this.#total)}`,
      this.size < this.#total && `, ${figure(this.size)} ready`,
    ];
    return [
      el("a.back", { href: list, "data-key": "list" }, icon("left"), isFiltered ? "Filtered rows" : "All rows"),
      el("span.muted", place),
      stepper("left", "Previous row", towards(rows[position - 1])),
      stepper("right", "Next row", towards(rows[position + 1])),
    ];
  }

  #rowContent(row) {
    announce(`${row.id}: ${OUTCOMES[row.outcome].label}`);
    const failure = row.error && [el("h1", theirs(row.id)), notice("bad", "This row was not checked. ", row.finding)];
    return failure || this.#viewOf(row);
  }
}
