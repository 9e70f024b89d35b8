/** What a reviewer found: verdicts on claims, and faults that the check missed. */
import { el } from "../kit/dom.js";
import { badge, theirs } from "../kit/parts.js";
import { DECISIONS, VERDICTS, moment } from "../kit/words.js";
import { byCodePoint } from "../result/text.js";

/** With `remove(list, position)`, each finding has a button that calls it. */
export function findings({ claims, missed }, answer, remove) {
  const text = byCodePoint(answer);
  const line = (list, content) => (finding, position) =>
    el(
      "li",
      el("span", content(finding)),
      remove && el("button.link", { type: "button", onclick: () => remove(list, position) }, "Remove"),
    );
  return el(
    "ul.findings",
    claims.map(line(claims, ({ index, verdict }) => [`Claim ${index + 1} `, badge(VERDICTS[verdict])])),
    missed.map(line(missed, ({ start, end }) => ["Missed fault: “", theirs(text.slice(start, end)), "”"])),
  );
}

export function recordedReview(review, answer) {
  const author = review.reviewer ? theirs(review.reviewer) : el("code", `${review.key_id}…`);
  return el(
    "div.recorded",
    el("p", badge(DECISIONS[review.decision]), el("span.muted", " by ", author, `, ${moment(review.created_at)}`)),
    findings(review, answer),
    review.note && el("p.question", { dir: "auto" }, review.note),
  );
}

/** Where the words stand in the answer, in code points. Selecting text can change its spacing, so any will do. */
export function locate(words, answer) {
  const escaped = words.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const [match, another] = answer.matchAll(new RegExp(escaped.replace(/\s+/g, "\\s+"), "gu"));
  if (!match) throw new Error("The answer does not have the words of the missed fault. Copy them exactly.");
  if (another) throw new Error("The answer has the words of the missed fault more than once. Add some around them.");
  const start = byCodePoint(answer.slice(0, match.index)).length;
  return { start, end: start + byCodePoint(match[0]).length };
}
