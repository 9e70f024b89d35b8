import { announce, el, fill } from "../kit/dom.js";
import { badge, card, definitions, notice, theirs } from "../kit/parts.js";
import { VERDICTS, counted } from "../kit/words.js";
import { claimList, markedAnswer, stateOf } from "./answer.js";
import { banner } from "./banner.js";
import { evidence, evidencePart } from "./evidence.js";
import { repairCard } from "./repair.js";
import { sourceBox } from "./sources.js";
import { answerOf } from "./text.js";

const KEY_STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity };

function uncheckedParts(job) {
  return job.non_claims?.filter((part) => part.checked === false) ?? [];
}

/**
 * One check: its recommendation, its marked answer, and the evidence for the chosen claim.
 * `request` is null where the content is erased. `ledgerOf(result)` gives the content of the ledger section.
 */
export class ResultView {
  #request;
  #ledgerOf;
  #ledger = null;
  #review = null;
  #claims = [];
  #chosen = null;
  #panel = el("aside.evidence", { id: "evidence", "aria-label": "Evidence", tabindex: -1 });
  node = el("div.result", { onclick: (event) => this.#onClick(event), onkeydown: (event) => this.#onKey(event) });

  constructor(request, ledgerOf) {
    this.#request = request;
    this.#ledgerOf = ledgerOf;
  }

  /** Takes a result, or a job that has none yet. Call it again as the job moves on. `review` is a ReviewForm. */
  show(job, review) {
    this.#review = review;
    this.#claims = job.claims;
    this.#ledger = job.release_recommendation && evidencePart("Ledger", this.#ledgerOf(job));
    fill(
      this.node,
      banner(job),
      job.content_expired &&
        notice("idle", "The content of this check was erased. Only its verdicts and offsets remain."),
      job.grounded === false && notice("warn", "This answer was written without sources. Nothing in it was checked."),
      uncheckedParts(job).length &&
        notice("warn", "Part of this answer was set aside and not checked. The recommendation does not cover it."),
      el(
        "div.result-columns",
        this.#answerCard(job),
        // On a narrow screen, the finding comes straight after the answer.
        this.#panel,
        el(
          "div.stack",
          this.#review?.node,
          job.repair && this.#request && repairCard(answerOf(this.#request, job), job.repair),
          job.claims.length && card("Claims", claimList(job.claims)),
          this.#background(job),
        ),
      ),
    );
    this.#showChosen();
    return this;
  }

  focusClaim() {
    this.node.querySelector('[data-claim][aria-pressed="true"]')?.focus({ preventScroll: true });
  }

  #answerCard(job) {
    const question = this.#request?.question;
    const answer = answerOf(this.#request, job);
    return (
      (question || answer) &&
      el(
        "section.card",
        question && [el("h2.eyebrow", "Question"), el("p.question", { dir: "auto" }, question)],
        answer && [el("h2.eyebrow", "Answer"), markedAnswer(answer, job.claims, uncheckedParts(job))],
      )
    );
  }

  #background(job) {
    const sources = this.#request?.sources ?? [];
    const leftOut = (claim) =>
      el("li", badge(VERDICTS[claim.verdict]), theirs(claim.text), el("small", claim.explanation));
    const record = [
      ["Check", el("code", job.request_id)],
      ["Rules version", job.versions?.rules],
      ["Model", job.versions?.model],
    ];
    return [
      job.unsupported?.length &&
        card("Proposed, and left out of the answer", el("ul.left-out", job.unsupported.map(leftOut))),
      sources.length &&
        el(
          "details.card",
          el("summary", counted(sources.length, "source")),
          el(
            "div.stack",
            sources.map((one) => sourceBox(one)),
          ),
        ),
      el("footer.record", definitions(record), job.disclaimer && el("p", job.disclaimer)),
    ];
  }

  /** Until the reader chooses a claim, the worst one is shown. */
  #position() {
    const first = (test) => this.#claims.findIndex(test);
    const failing = Object.keys(VERDICTS).map((verdict) =>
      first((claim) => claim.verdict === verdict && !claim.passed),
    );
    return [first((claim) => claim.index === this.#chosen), ...failing].find((position) => position >= 0) ?? 0;
  }

  #showChosen() {
    const position = this.#position();
    const claim = this.#claims[position];
    const [sources, choose] = [this.#request?.sources ?? [], (index) => this.#choose(index)];
    const details = claim && evidence(this.#claims, position, sources, choose, this.#review?.claimPart(claim));
    fill(this.#panel, details, this.#ledger);
    for (const control of this.node.querySelectorAll("[data-claim]")) {
      const isChosen = Number(control.dataset.claim) === claim.index;
      control.setAttribute("aria-pressed", isChosen);
      // One stop for Tab, however many claims there are; the arrow keys do the rest.
      control.tabIndex = isChosen ? 0 : -1;
    }
  }

  #choose(index) {
    this.#chosen = index;
    this.#showChosen();
    this.#panel.scrollTop = 0;
    const claim = this.#claims[this.#position()];
    announce(`Claim ${index + 1}: ${stateOf(claim).label}. ${claim.explanation}`);
  }

  #reveal(control) {
    this.#choose(Number(control.dataset.claim));
    // On a narrow screen the panel may be out of sight.
    if (getComputedStyle(this.#panel).position !== "sticky") this.#panel.scrollIntoView();
  }

  #onClick(event) {
    const selected = event.target.closest(".answer") && getSelection().toString();
    const control = event.target.closest("[data-claim]");
    if (selected) this.#review?.offerMissed(selected);
    else if (control) this.#reveal(control);
  }

  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const kind = event.target.dataset.claim && event.target.dataset.key.split("-")[0];
    if (kind && Object.hasOwn(KEY_STEPS, event.key)) {
      const from = this.#claims.findIndex((claim) => claim.index === Number(event.target.dataset.claim));
      this.#choose(this.#claims[Math.min(Math.max(from + KEY_STEPS[event.key], 0), this.#claims.length - 1)].index);
      this.node.querySelector(`[data-key="${kind}-${this.#chosen}"]`).focus();
    } else if (kind && (event.key === "Enter" || event.key === " ")) {
      this.#reveal(event.target);
      this.#panel.focus({ preventScroll: true });
    } else if (event.key === "Escape" && this.#panel.contains(event.target)) {
      this.node.querySelector('[data-claim][aria-pressed="true"]')?.focus();
    } else return;
    event.preventDefault();
  }
}
