import { announce, el, fill, handsOff } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { pageHead } from "../kit/parts.js";
import { outcomeOf } from "../result/banner.js";
import { ResultView } from "../result/result.js";
import { answerOf } from "../result/text.js";
import { ReviewForm, keyLegend } from "../review/form.js";
import { JOB_PATHS, createOnce, follow, json, lines, post } from "../service/api.js";
import { Feedback } from "../service/feedback.js";
import { ledgerCheck } from "../service/ledger.js";
import { discardCopiesOf } from "../service/unsent.js";
import { editRequest } from "./compose.js";
import { openExportDialog } from "./export.js";

const EVENT_DATA = "data: ";

export function isOpen(job) {
  return job.status === "queued" || job.status === "running";
}

export function checkScreen({ id, signal }) {
  return { title: "Result", node: liveCheck(id, signal, "Result") };
}

/**
 * Follows one job to its end. A row of the batch `batchId` is retried and erased with it, so it lacks those buttons.
 * In the review queue, `onReviewed(review)` is called after each decision, and single keys work.
 */
export function liveCheck(requestId, signal, heading, { batchId, onReviewed } = {}) {
  const path = `${JOB_PATHS.verify}/${requestId}`;
  const origins = [requestId, batchId];
  const [connection, feedback] = [new Feedback(), new Feedback()];
  const head = pageHead(heading, onReviewed && keyLegend());
  const body = el("div");
  let request, view;

  function use(stored) {
    request = stored;
    view = new ResultView(request, (result) => ledgerCheck(request, result));
    fill(body, view.node);
  }

  function show(job) {
    if (job.content_expired) discardCopiesOf(requestId);
    if (job.content_expired && request) use(null);
    const review = job.release_recommendation && new ReviewForm(job, answerOf(request, job), origins, onReviewed);
    view.show(job, review);
    fill(head.querySelector(".actions"), buttons(job));
    if (!batchId) announce(`${outcomeOf(job).label}. ${outcomeOf(job).advice}`);
    if (review && onReviewed && !job.content_expired) {
      review.listenForKeys(signal, () => view.focusClaim());
      view.focusClaim();
    }
  }

  function buttons(job) {
    const retry = async () => {
      const retried = await createOnce("retry", (headers) => post(`${path}/retry`, undefined, headers));
      if (!signal.aborted) location.assign(`#/checks/${retried.request_id}`);
    };
    const erase = async () => {
      if (confirm("Erase the question, answer, sources and review notes of this check? Its ledger entry stays.")) {
        show(await json(path, { method: "DELETE" }));
      }
    };
    const edit = () =>
      editRequest({ ...request, answer: answerOf(request, job), options: job.options ?? request.options }, origins);
    const isOwn = request && !batchId && !onReviewed;
    return [
      isOwn && feedback.button(isOpen(job) ? "Cancel and erase" : "Erase", erase, "button.quiet"),
      isOwn && (job.status === "partial" || job.status === "failed") && feedback.button("Retry", retry),
      request && feedback.button([icon("pencil"), "Edit and check again"], edit),
      job.release_recommendation &&
        feedback.button([icon("download"), "Export"], () => openExportDialog(requestId), "button.primary"),
    ];
  }

  async function watch() {
    if (!view) use(await json(`${path}/request`, { signal }).catch(nullIfErased));
    for await (const line of lines(`${path}/events`, { signal })) {
      connection.report(null);
      if (!line.startsWith(EVENT_DATA)) continue;
      const job = JSON.parse(line.slice(EVENT_DATA.length));
      await handsOff();
      show(job);
      if (!isOpen(job)) return true;
    }
    return false;
  }

  follow(watch, signal, connection.report);
  return el("div.stack", head, connection.node, feedback.node, body);
}

function nullIfErased(error) {
  if (error.status === 410) return null;
  throw error;
}
