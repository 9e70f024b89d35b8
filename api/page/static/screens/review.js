/** One check of the review queue. A decision leads straight to the next. */
import { withQuery } from "../kit/address.js";
import { announce, el, fill, onKeys } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { badge, keyCap } from "../kit/parts.js";
import { DECISIONS, counted } from "../kit/words.js";
import { json } from "../service/api.js";
import { Feedback } from "../service/feedback.js";
import { liveCheck } from "./check.js";
import { QUEUE_PATH } from "./queue.js";

/** The check that was on the screen before, so that a slip of the finger can be put right. */
let before = null;
window.addEventListener("keychanged", () => (before = null));

export function reviewScreen({ id, query, signal }) {
  const feedback = new Feedback();
  const filters = { recommendation: query.recommendation, batch_id: query.batch_id };
  const addressOf = (requestId) => withQuery(requestId ? `#/review/${requestId}` : "#/review", filters);
  const queue = (more) => json(withQuery(QUEUE_PATH, { ...filters, limit: 1, ...more }), { signal });
  const previous = before?.next === id && before;
  const waiting = el("span.muted");

  async function moveOn(review) {
    // After the last check come those that were skipped.
    const next = (await queue({ after: id })).items[0] ?? (await queue()).items[0];
    before = { id, next: next?.request_id, decision: review && DECISIONS[review.decision] };
    if (review) announce(`${before.decision.label}.`);
    location.assign(addressOf(before.next === id ? null : before.next));
  }

  const skip = feedback.guard(() => moveOn(null));
  const goBack = () => previous && location.assign(addressOf(previous.id));
  onKeys({ j: skip, k: goBack }, signal);
  queue().then(
    ({ total }) => fill(waiting, `${counted(total, "check")} waiting`),
    (error) => signal.aborted || feedback.report(error),
  );
  const navigation = el(
    "nav.row-steps",
    { "aria-label": "Queue" },
    el("a.back", { href: addressOf(null) }, icon("left"), "Queue"),
    previous?.decision && badge(previous.decision, `Last one ${previous.decision.label.toLowerCase()}`),
    waiting,
    previous && el("button", { type: "button", onclick: goBack }, "Back", keyCap("K")),
    el("button", { type: "button", onclick: skip }, "Skip", keyCap("J")),
  );
  const check = liveCheck(id, signal, "Review", { batchId: query.batch_id, onReviewed: moveOn });
  return { title: "Review", node: el("div.stack", navigation, feedback.node, check) };
}
