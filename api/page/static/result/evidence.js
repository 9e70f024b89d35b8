import { el } from "../kit/dom.js";
import { badge, stepper, theirs } from "../kit/parts.js";
import { VERDICTS, figure, inWords } from "../kit/words.js";
import { stateOf } from "./answer.js";
import { decision } from "./decision.js";
import { evidenceSources } from "./sources.js";
import { stressed, wordsAtFault } from "./text.js";

/** Everything that is known about one claim. `ownVerdict` is the part in which a reviewer gives theirs. */
export function evidence(claims, position, sources, choose, ownVerdict) {
  const claim = claims[position];
  const state = stateOf(claim);
  const { spans } = claim.provenance;
  const towards = (other) => other && (() => choose(other.index));
  return [
    el(
      "header.evidence-head",
      el("h2", `Claim ${figure(claim.index + 1)} of ${figure(claims.length)}`),
      badge(state),
      claim.failure_reason && el("span.muted", inWords(claim.failure_reason)),
      el(
        "div.actions",
        stepper("left", "Previous claim", towards(claims[position - 1])),
        stepper("right", "Next claim", towards(claims[position + 1])),
      ),
    ),
    claim.text &&
      el(
        `div.evidence-part.${state.tone}`,
        el("blockquote", { dir: "auto" }, stressed(claim.text, wordsAtFault(claim, "claim_text"))),
        el("p.explanation", theirs(claim.explanation)),
        differences(claim),
      ),
    spans.length && evidencePart("Evidence", evidenceSources(spans, sources, wordsAtFault(claim, "source_text"))),
    claim.citations.length && evidencePart("Citations", el("ul.citations", claim.citations.map(citationLine))),
    ownVerdict,
    evidencePart("How it was decided", decision(claim)),
  ];
}

export function evidencePart(title, ...content) {
  return el("section.evidence-part", el("h3.eyebrow", title), content);
}

function differences({ provenance }) {
  const conflicts = provenance.checks.filter(
    (check) => check.result === "fail" && check.claim_text && check.source_text,
  );
  const dropped = provenance.qualifiers.filter(
    (qualifier) =>
      qualifier.status === "dropped" && !conflicts.some((check) => check.source_text === qualifier.source_text),
  );
  return [
    conflicts.map((check) =>
      el("dl.versus", sideOf("The answer says", check.claim_text), sideOf("The source says", check.source_text)),
    ),
    dropped.map((qualifier) => el("dl.versus", sideOf(`Dropped qualifier: ${qualifier.type}`, qualifier.source_text))),
  ];
}

function sideOf(label, words) {
  return el("div", el("dt", label), el("dd", theirs(words)));
}

function citationLine(citation) {
  const target = citation.source_id == null ? "names no source" : ["source ", theirs(citation.source_id)];
  return el("li", el("code", theirs(citation.marker)), el("span.muted", target), badge(VERDICTS[citation.verdict]));
}
