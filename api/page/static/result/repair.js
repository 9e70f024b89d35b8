import { el, spoken } from "../kit/dom.js";
import { badge, notice, theirs } from "../kit/parts.js";
import { OUTCOMES, inWords } from "../kit/words.js";
import { byCodePoint, isTabular } from "./text.js";

/** The repair as a diff against the answer. Its recommendation is its own, and need not be Allow. */
export function repairCard(answer, { answer: repaired, edits, release_recommendation: outcome, feedback, refusal }) {
  const copyable = (label, text) =>
    text && el("details", el("summary", label), el("p.copyable", { dir: "auto" }, text));
  const reason = (edit) => el("li", el("strong", `Claim ${edit.claim_index + 1}: `), theirs(inWords(edit.reason)));
  return el(
    "section.card.stack.repair",
    { "aria-label": "Repair" },
    el("h2.eyebrow", "Repair"),
    repaired == null
      ? notice("idle", "This answer has no repair. ", refusal && theirs(inWords(refusal)))
      : [
          el("p", "The repaired answer was checked afresh: ", badge(OUTCOMES[outcome] ?? OUTCOMES.failed)),
          difference(answer, edits),
          el("ul.edits", edits.map(reason)),
        ],
    copyable("The repaired answer, to copy", repaired),
    copyable("Feedback for your own model", feedback),
  );
}

function difference(answer, edits) {
  const text = byCodePoint(answer);
  const content = edits.map(({ start, end, replacement }, position) => [
    text.slice(edits[position - 1]?.end ?? 0, start),
    end > start && el("del.bad", spoken("Removed: "), text.slice(start, end)),
    replacement && el("ins.good", spoken("Added: "), replacement),
  ]);
  const rest = text.slice(edits.at(-1)?.end ?? 0);
  return el(isTabular(answer) ? "div.diff.tabular" : "div.diff", { dir: "auto" }, content, rest);
}
