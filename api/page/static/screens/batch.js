import { announce, el, fill, handsOff } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { badge, notice, pageHead, theirs } from "../kit/parts.js";
import { counted, figure, moment } from "../kit/words.js";
import { RowBrowser } from "../rows/browser.js";
import { download, follow, json, lines, post } from "../service/api.js";
import { Feedback } from "../service/feedback.js";
import { discardCopiesOf } from "../service/unsent.js";
import { batchState } from "./batches.js";
import { liveCheck } from "./check.js";

const POLL_SECONDS = 2;
const ROWS_PER_REFRESH = 2000;

export function batchScreen({ id: batchId, signal, rebuild }) {
  const path = `v1/batches/${batchId}`;
  // Two, so that a poll that succeeds does not wipe the error of a button.
  const [connection, feedback] = [new Feedback(), new Feedback()];
  const head = pageHead("Batch", el("code", batchId));
  const state = el("div.stack");
  const browser = new RowBrowser(`#/batches/${batchId}`, [head, feedback.node, state], (row) =>
    liveCheck(row.requestId, signal, theirs(row.id), { batchId }),
  );
  let known;

  /** These change rows that have been read already. */
  const thenRebuild = (change) => async () => (await change()) && !signal.aborted && rebuild();
  const erase = thenRebuild(
    () => confirm("Erase the content of every row? Ledger entries stay.") && json(path, { method: "DELETE" }),
  );
  const restart = (action) => thenRebuild(() => post(`${path}/${action}`));
  const cancel = () =>
    confirm("Cancel the rows that have not finished? You can resume them later.") && post(`${path}/cancel`);

  async function saveResults() {
    const { name, status } = await json(path);
    const stem = name?.replace(/\.\w+(\.gz)?$/, "") || batchId;
    await download(`${path}/results`, `${stem}.${status === "ended" ? "" : "partial-"}results.jsonl`);
  }

  function buttons({ status, counts, content_expired: erased }) {
    const canRestart = status === "ended" && !erased;
    return [
      !erased && feedback.button("Erase", erase, "button.quiet"),
      status === "in_progress" && feedback.button("Cancel", cancel),
      canRestart && counts.cancelled && feedback.button("Resume", restart("resume")),
      canRestart && browser.hasRetryable && feedback.button("Retry failed and partial rows", restart("retry")),
      !erased &&
        counts.completed + counts.partial &&
        el("a.button", { href: `#/review?batch_id=${batchId}`, "data-key": "review" }, icon("person"), "Review"),
      feedback.button([icon("download"), status === "ended" ? "Results" : "Results so far"], saveResults),
    ];
  }

  async function show(batch) {
    await handsOff();
    fill(head.querySelector("h1"), batch.name ? theirs(batch.name) : "Batch");
    fill(head.querySelector(".actions"), buttons(batch));
    fill(state, progress(batch, browser.size), remarks(batch));
    browser.refresh(batch.counts.total);
  }

  async function catchUp() {
    const batch = await json(path, { signal, headers: { Prefer: `wait=${known ? POLL_SECONDS : 0}` } });
    if (batch.content_expired) discardCopiesOf(batchId);
    if (batch.content_expired && known && !known.content_expired) return rebuild();
    if (!known) await show(batch);
    known = batch;
    for await (const line of lines(`${path}/results?offset=${browser.size}`, { signal })) {
      const row = JSON.parse(line);
      if (row.result?.content_expired) discardCopiesOf(row.result.request_id);
      browser.add(row);
      if (browser.size % ROWS_PER_REFRESH === 0) await show(batch);
    }
    await show(batch);
    const isDone = batch.status === "ended" && browser.size === batch.counts.total;
    if (isDone) announce(`${batchState(batch).label}.`);
    return isDone;
  }

  follow(catchUp, signal, connection.report);
  const node = el("div.stack", connection.node, browser.node);
  return { title: "Batch", node, open: (number) => browser.open(number) };
}

function progress(batch, rowsRead) {
  const { total, unfinished, cancelled } = batch.counts;
  const phase = {
    ended: rowsRead < total ? "Loading the rows" : moment(batch.ended_at),
    cancelling: "Waiting for the running rows to stop",
    in_progress: batch.paused_until ? "Waiting out the LLM provider's rate limit" : timeLeft(batch),
  }[batch.status];
  const done = total - unfinished - cancelled;
  return el(
    "section.card.progress",
    badge(batchState(batch)),
    el(
      "strong",
      `${figure(done)} of ${counted(total, "row")} finished`,
      cancelled && `, ${figure(cancelled)} cancelled`,
    ),
    el("span.muted", phase),
    el("progress", { max: total || 1, value: done, "aria-label": "Rows finished" }),
  );
}

function timeLeft({ estimated_seconds_left: seconds }) {
  if (seconds == null) return "Starting";
  return `About ${seconds < 90 ? counted(seconds, "second") : counted(Math.round(seconds / 60), "minute")} left`;
}

function remarks({ ignored_columns: ignored, content_expired: erased }) {
  return [
    erased && notice("idle", "The content of this batch was erased. Only its verdicts remain."),
    ignored.length && notice("idle", "Columns that were ignored: ", theirs(ignored.join(", "))),
  ];
}
