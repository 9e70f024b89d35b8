import { el } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { JOB_PATHS, download } from "../service/api.js";
import { Feedback } from "../service/feedback.js";

const MODES = {
  review: ["For review", "The answer with failed claims flagged, footnotes, a verification summary and the review."],
  client: [
    "For a client",
    "The answer and its footnotes. It needs Allow, Citation required or a reviewer's release, and no placeholder.",
  ],
};
const FORMATS = { docx: "Word", html: "HTML", md: "Markdown" };

export function openExportDialog(requestId) {
  const feedback = new Feedback();
  const modes = Object.entries(MODES).map(([value, [label, about]]) =>
    el(
      "label.choice",
      el("input", { type: "radio", name: "mode", value, checked: value === "review" }),
      el("strong", label),
      el("small", about),
    ),
  );
  const save = (format) => async () => {
    const mode = dialog.querySelector(":checked").value;
    await download(
      `${JOB_PATHS.verify}/${requestId}/export?mode=${mode}&format=${format}`,
      `${requestId}-${mode}.${format}`,
    );
    dialog.close();
  };
  const dialog = el(
    "dialog",
    { "aria-labelledby": "export-title", onclose: () => dialog.remove() },
    el(
      "div.stack",
      el("h2", { id: "export-title" }, "Export"),
      el(
        "div.choices",
        { role: "radiogroup", "aria-label": "Who it is for", onchange: () => feedback.report(null) },
        modes,
      ),
      feedback.node,
      el(
        "div.actions",
        Object.entries(FORMATS).map(([format, label]) => feedback.button([icon("download"), label], save(format))),
        el("button.link", { type: "button", onclick: () => dialog.close() }, "Close"),
      ),
    ),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}
