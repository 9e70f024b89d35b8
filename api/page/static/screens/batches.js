import { el } from "../kit/dom.js";
import { bound, field } from "../kit/fields.js";
import { icon } from "../kit/icons.js";
import { badge, pageHead, theirs } from "../kit/parts.js";
import { OUTCOMES, counted, figure, moment } from "../kit/words.js";
import { Feedback } from "../service/feedback.js";
import { Listing } from "../service/listing.js";
import { Upload, uploadTray } from "../service/uploads.js";
import { optionFields } from "./options.js";

const COLUMNS = { answer: "Answer column", sources: "Sources column", question: "Question column", id: "Id column" };
const LAYOUT = {
  label: "Batches",
  columns: ["File", "State", "Rows finished", "Allowed", "Uploaded"],
  empty: "No batches yet.",
  isOpen: (batch) => batch.status !== "ended",
  cells: ({ batch_id: id, counts, ...batch }) => [
    el("a.row-link", { href: `#/batches/${id}`, "data-key": id }, batch.name ? theirs(batch.name) : el("code", id)),
    [badge(batchState({ counts, ...batch })), batch.content_expired && el("span.muted", " erased")],
    el("span.tight", `${figure(counts.total - counts.unfinished - counts.cancelled)} of ${figure(counts.total)}`),
    figure(batch.recommendations.allow),
    moment(batch.created_at),
  ],
};

export function batchState({ status, counts: { total, failed, partial, cancelled }, paused_until: paused }) {
  if (status === "in_progress") return { ...OUTCOMES.running, ...(paused && { label: "Paused" }) };
  if (status === "cancelling") return { ...OUTCOMES.running, label: "Cancelling" };
  if (cancelled) return OUTCOMES.cancelled;
  if (failed === total) return { label: "No row checked", tone: "bad", icon: "cross" };
  if (!failed && !partial) return { label: "Finished", tone: "plain", icon: "tick" };
  return {
    label: `${counted(failed + partial, "row")} not ${partial ? "fully " : ""}checked`,
    tone: "warn",
    icon: "warning",
  };
}

function layoutFields(layout) {
  const line = (name, label, placeholder) =>
    field(label, bound(el("input", { type: "text", placeholder }), layout, name));
  return el(
    "details.options",
    el("summary", "Column names and encoding"),
    el(
      "div.option-grid",
      Object.entries(COLUMNS).map(([name, label]) => line(name, label, "Found by name")),
      line("encoding", "Encoding", "utf-8"),
    ),
  );
}

export function batchesScreen({ signal }) {
  const feedback = new Feedback();
  const [options, layout] = [{}, {}];
  const input = el("input", { type: "file", multiple: true, required: true, "aria-label": "Files of rows" });
  const list = new Listing(LAYOUT, signal);

  function ondrop(event) {
    event.preventDefault();
    input.files = event.dataTransfer.files;
  }

  function upload() {
    const files = [...input.files];
    input.value = "";
    // The batch opens only for someone who is still here, and has not gone on to another file.
    const onAccepted = (batchId) => {
      const opens = !signal.aborted && files.length === 1 && !input.files.length;
      if (opens) location.assign(`#/batches/${batchId}`);
      return opens;
    };
    const map = Object.keys(COLUMNS).map((name) => layout[name]?.trim() && `${name}=${layout[name]}`);
    const parameters = { options: JSON.stringify(options), map, encoding: layout.encoding?.trim() };
    for (const file of files) new Upload(file, parameters, onAccepted).start();
  }

  const form = el(
    "form.card.stack",
    { onsubmit: feedback.guard(upload) },
    el(
      "label.drop",
      { ondragover: (event) => event.preventDefault(), ondrop },
      icon("upload"),
      el("strong", "Drop files here: JSON Lines, JSON, CSV, Excel or Parquet, plain or gzipped"),
      el(
        "span.muted",
        "Each file becomes a batch. A row has an answer and sources, and may have an id and a question.",
      ),
      input,
    ),
    layoutFields(layout),
    feedback.node,
    el(
      "div.submit-row",
      optionFields(options, signal, feedback.report),
      el("div.actions", el("button.primary", "Upload and check")),
    ),
  );
  const load = () => list.load("v1/batches");
  window.addEventListener("batchadded", load, { signal });
  // Here the tray is part of the screen; on any other it floats.
  signal.addEventListener("abort", () => document.body.append(uploadTray));
  load();
  const head = pageHead("Batches", "Check a file of recorded answers, and go straight to the rows that fail.");
  return { title: "Batches", node: el("div.stack", head, form, uploadTray, el("div.card.flush", list.node)) };
}
