/** The one-file report. Its rows are JSON in the document, parsed again when one is opened. */
import { currentAddress } from "./kit/address.js";
import { el, mount } from "./kit/dom.js";
import { definitions, masthead, notice, pageHead, theirs } from "./kit/parts.js";
import { counted } from "./kit/words.js";
import { ResultView } from "./result/result.js";
import { RowBrowser } from "./rows/browser.js";

function ledgerNote({ evidence_ledger_id: entry }) {
  if (!entry) return el("p.muted", "Checked without the service, so no ledger entry was made.");
  return [
    definitions([["Entry", el("code", entry)]]),
    el("p.muted", "Open this check in the service to verify the entry."),
  ];
}

function startReport() {
  const stored = document.querySelectorAll("script.row");
  const read = (number) => JSON.parse(stored[number - 1].textContent);
  const head = [
    pageHead("Evidence report", counted(stored.length, "row")),
    !document.getElementById("end") && notice("bad", "This file is cut short, so rows may be missing."),
  ];
  const browser = new RowBrowser("#", head, (row) => {
    const { request, line } = read(row.number);
    return [pageHead(theirs(row.id)), new ResultView(request, ledgerNote).show(line.result).node];
  });
  mount(masthead(el("span.muted", "Evidence report")), el("main", browser.node));
  for (let number = 1; number <= stored.length; number++) {
    // A file that was cut short may end inside a row.
    if (stored[number - 1].nextSibling) browser.add(read(number).line);
  }
  browser.refresh();
  const rowInAddress = () => Number(currentAddress().path.match(/^\/rows\/(\d+)$/)?.[1]) || null;
  window.addEventListener("hashchange", () => browser.open(rowInAddress()));
  if (stored.length === 1 && !location.hash) location.replace("#/rows/1");
  browser.open(rowInAddress());
}

startReport();
