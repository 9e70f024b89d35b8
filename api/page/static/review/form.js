import { announce, el, fill, onKeys } from "../kit/dom.js";
import { bound, field, textArea } from "../kit/fields.js";
import { icon } from "../kit/icons.js";
import { dropdown, keyCap } from "../kit/parts.js";
import { VERDICTS, counted } from "../kit/words.js";
import { evidencePart } from "../result/evidence.js";
import { JOB_PATHS, json, post } from "../service/api.js";
import { Feedback } from "../service/feedback.js";
import { discard, unsent } from "../service/unsent.js";
import { findings, locate, recordedReview } from "./findings.js";

/** In the order of their keys, from 1. */
const REVIEW_VERDICTS = ["supported", "partially_supported", "unsupported", "contradicted", "unverifiable"];
const REVIEWER = "upheld.reviewer";
const CONFLICT = "Someone else has just reviewed this check. Read their review, and decide again to overrule it.";

export function keyLegend() {
  const keys = { A: "release", X: "reject", "← →": "claim", "1–5": "your verdict", M: "missed fault", N: "note" };
  return el(
    "span.keys",
    Object.entries(keys).map(([key, action]) => el("span.tight", el("kbd", key), ` ${action}`)),
  );
}

/** The reviews of one result, and the form for the next. `onReviewed` is given in the queue, which has keys. */
export class ReviewForm {
  #job;
  #answer;
  #origins;
  #onReviewed;
  #path;
  #draft;
  /** Newest first; null until they have been read. */
  #reviews = null;
  #chosen = null;
  #feedback = new Feedback();
  #recorded = el("div.stack");
  #findings = el("div");
  #form = el("div.stack");
  node = el("section.card.stack.review", { "aria-label": "Review" });

  constructor(job, answer, origins, onReviewed) {
    this.#job = job;
    this.#answer = answer;
    this.#origins = origins;
    this.#onReviewed = onReviewed;
    this.#path = `${JOB_PATHS.verify}/${job.request_id}`;
    fill(this.node, el("h2.eyebrow", "Review"), this.#recorded, this.#form, this.#feedback.node);
    if (!job.content_expired) this.#showForm();
    this.#read().catch(this.#feedback.report);
  }

  /** The part of the evidence panel that takes a verdict on the chosen claim. */
  claimPart(claim) {
    if (this.#job.content_expired) return null;
    const labelled = (name, position) => [name, (this.#onReviewed ? `${position + 1}  ` : "") + VERDICTS[name].label];
    const choices = { "": "None given", ...Object.fromEntries(REVIEW_VERDICTS.map(labelled)) };
    const select = dropdown("Your verdict", choices, () => this.#judge(select.value));
    this.#chosen = { index: claim.index, select };
    this.#showFindings();
    const part = evidencePart("Your verdict", select);
    part.classList.add("own-verdict");
    return part;
  }

  listenForKeys(signal, leaveField) {
    const control = (name) => this.#form.querySelector(`[data-key="${name}"]`);
    const verdicts = ["", ...REVIEW_VERDICTS].map((verdict, digit) => [digit, () => this.#judge(verdict)]);
    const keys = {
      a: () => control("release").click(),
      x: () => control("reject").click(),
      m: () => control("missed").focus(),
      n: () => control("note").focus(),
      ...Object.fromEntries(verdicts),
    };
    onKeys(keys, signal);
    this.node.addEventListener("keydown", (event) => {
      if (event.key !== "Escape") return;
      event.target.blur();
      leaveField();
    });
  }

  /** Words selected in the answer are offered as a missed fault. */
  offerMissed(words) {
    const input = this.#form.querySelector('[data-key="missed"]');
    if (input) input.value = words.replace(/\s+/g, " ");
  }

  async #read() {
    this.#reviews = (await json(`${this.#path}/reviews`)).items;
    const [standing, ...earlier] = this.#reviews.map((review) => recordedReview(review, this.#answer));
    const none = this.#job.content_expired && el("p.muted", "Nobody reviewed this check.");
    fill(
      this.#recorded,
      standing ?? none,
      earlier.length &&
        el("details", el("summary", counted(earlier.length, "earlier review")), el("div.stack", earlier)),
    );
  }

  #showForm() {
    this.#draft = unsent(this.#path, { claims: [], missed: [], note: "" }, this.#origins);
    const hint = (key) => this.#onReviewed && keyCap(key);
    const line = (attributes) => el("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });
    const missed = line({ "data-key": "missed", placeholder: "Select words in the answer, or type them" });
    const note = bound(textArea(2), this.#draft, "note");
    note.dataset.key = "note";
    const reviewer = line({
      "aria-label": "Your name",
      placeholder: "Your name (optional)",
      maxlength: 255,
      value: sessionStorage.getItem(REVIEWER),
      oninput: () => sessionStorage.setItem(REVIEWER, reviewer.value),
    });
    const add = () => this.#addMissed(missed);
    const button = (decision, tone, ...label) => {
      const onclick = this.#feedback.guard(() => this.#decide(decision));
      return el(`button.decide.${tone}`, { type: "button", "data-key": decision, onclick }, label);
    };
    fill(
      this.#form,
      this.#findings,
      el(
        "form.missed",
        { onsubmit: this.#feedback.guard(add) },
        field("Missed fault", missed, hint("M")),
        el("button", "Add"),
      ),
      field("Note", note, hint("N")),
      el(
        "div.actions",
        reviewer,
        button("reject", "bad", icon("cross"), "Reject", hint("X")),
        button("release", "good", icon("tick"), "Release", hint("A")),
      ),
    );
    this.#showFindings();
  }

  #showFindings() {
    const remove = (list, position) => {
      list.splice(position, 1);
      this.#showFindings();
    };
    fill(this.#findings, findings(this.#draft, this.#answer, remove));
    if (!this.#chosen) return;
    this.#chosen.select.value = this.#draft.claims.find(({ index }) => index === this.#chosen.index)?.verdict ?? "";
  }

  #judge(verdict) {
    if (!this.#chosen) return;
    const { index } = this.#chosen;
    const others = this.#draft.claims.filter((claim) => claim.index !== index);
    this.#draft.claims = (verdict ? [...others, { index, verdict }] : others).sort((a, b) => a.index - b.index);
    this.#showFindings();
    announce(`Your verdict on claim ${index + 1}: ${VERDICTS[verdict]?.label ?? "none"}.`);
  }

  #addMissed(input) {
    if (!input.value.trim()) return;
    this.#draft.missed.push(locate(input.value, this.#answer));
    input.value = "";
    this.#showFindings();
  }

  async #decide(decision) {
    if (this.#form.querySelector('[data-key="missed"]').value.trim()) {
      throw new Error("The words under Missed fault have not been added. Add them, or empty the field.");
    }
    const sent = {
      ...this.#draft,
      decision,
      note: this.#draft.note.trim() || null,
      reviewer: sessionStorage.getItem(REVIEWER)?.trim() || null,
      // Only a review that is on the screen can be overruled.
      replaces: this.#reviews?.[0]?.review_id,
    };
    const review = await post(`${this.#path}/review`, sent).catch(async (error) => {
      if (error.problem?.code !== "review_conflict") throw error;
      await this.#read();
      throw new Error(CONFLICT);
    });
    discard(this.#path);
    this.#showForm();
    announce("Your review is recorded.");
    await Promise.all([this.#read(), this.#onReviewed?.(review)]);
  }
}
