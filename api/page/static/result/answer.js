import { el, spoken } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { badge, theirs } from "../kit/parts.js";
import { VERDICTS, inWords } from "../kit/words.js";
import { byCodePoint, isTabular } from "./text.js";

/** A supported claim can still fail on its citations, and must not then look as if all were well. */
export function stateOf(claim) {
  const miscited = claim.verdict === "supported" && !claim.passed;
  return miscited ? { label: "Supported, wrongly cited", tone: "part", icon: "brackets" } : VERDICTS[claim.verdict];
}

/** The answer exactly as typed, with each claim marked. Marks are spans because a button cannot wrap across lines. */
export function markedAnswer(answer, claims, unchecked) {
  const text = byCodePoint(answer);
  const content = [];
  let done = 0;
  for (const part of [...claims, ...unchecked].sort((one, other) => one.answer_start - other.answer_start)) {
    const start = Math.max(done, part.answer_start);
    const end = Math.max(start, part.answer_end);
    const words = text.slice(start, end);
    content.push(text.slice(done, start), part.checked === false ? uncheckedMark(words) : claimMark(part, words));
    done = end;
  }
  const attributes = { role: "group", "aria-label": "Answer, marked by verdict", dir: "auto" };
  return el(isTabular(answer) ? "div.answer.tabular" : "div.answer", attributes, content, text.slice(done));
}

function uncheckedMark(words) {
  return el("span.unchecked.idle", el("span", words), el("span.claim-tag", icon("stop"), "Not checked"));
}

function claimMark(claim, words) {
  const state = stateOf(claim);
  return el(
    `span.claim.${state.tone}`,
    { role: "button", title: state.label, ...chooser(claim, "mark") },
    el("span.claim-words", words),
    el("span.claim-tag", icon(state.icon), spoken(`${state.label}, claim `), `${claim.index + 1}`),
  );
}

export function claimList(claims) {
  return el(
    "ol.claim-list",
    { "aria-label": "Claims" },
    claims.map((claim) => el("li", claimEntry(claim))),
  );
}

function claimEntry(claim) {
  const state = stateOf(claim);
  return el(
    `button.claim-entry.${state.tone}`,
    { type: "button", ...chooser(claim, "entry") },
    el("span.claim-number", `${claim.index + 1}`),
    el("span.claim-entry-text", theirs(claim.text || "Erased")),
    el("span.claim-entry-state", badge(state), claim.failure_reason && el("small", inWords(claim.failure_reason))),
  );
}

function chooser(claim, kind) {
  return { "data-claim": claim.index, "data-key": `${kind}-${claim.index}`, "aria-controls": "evidence" };
}
