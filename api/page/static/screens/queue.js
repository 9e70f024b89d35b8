import { replaceQuery, withQuery } from "../kit/address.js";
import { el, fill } from "../kit/dom.js";
import { badge, dropdown, pageHead, theirs } from "../kit/parts.js";
import { counted, moment } from "../kit/words.js";
import { outcomeOf } from "../result/banner.js";
import { trendCharts } from "../review/trend.js";
import { json } from "../service/api.js";
import { Feedback } from "../service/feedback.js";
import { Listing } from "../service/listing.js";
import { preview, recommendationFilter } from "./history.js";

export const QUEUE_PATH = "v1/reviews/queue";
const PERIODS = { 30: "Last 30 days", 90: "Last 90 days", 365: "Last year" };

export function queueScreen({ query, signal }) {
  const feedback = new Feedback();
  const head = pageHead("Review", "Checks and batch rows that nobody has reviewed, most doubtful first.");
  const [waiting, charts, start] = [el("strong"), el("div.charts"), el("span")];
  const wanted = recommendationFilter(query.recommendation, () => narrow(loadQueue));
  const period = dropdown("Period of the charts", PERIODS, () => narrow(loadTrend), query.days);
  const filters = () => ({ recommendation: wanted.value, batch_id: query.batch_id });
  const addressOf = (job) => withQuery(`#/review/${job.request_id}`, filters());

  const list = new Listing(
    {
      label: "Checks to review",
      columns: ["Question and answer", "Recommendation", "From", "Sent"],
      empty: "Nothing is waiting for review.",
      cells: (job) => [
        preview(job, addressOf(job)),
        badge(outcomeOf(job)),
        job.batch_id ? [el("div", "Batch row"), theirs(job.custom_id)] : "Single check",
        el("span.tight", moment(job.created_at)),
      ],
      onPage: ({ items: [first], total }) => {
        fill(waiting, `${counted(total, "check")} waiting`, query.batch_id && " in this batch");
        fill(start, first && el("a.button.primary", { href: addressOf(first) }, "Start reviewing"));
      },
    },
    signal,
  );

  function narrow(load) {
    replaceQuery({ ...filters(), days: period.value, after: load === loadTrend && query.after });
    load();
  }

  function loadQueue() {
    list.load(QUEUE_PATH, filters());
  }

  function loadTrend() {
    const days = period.value;
    const show = (trend) => days === period.value && fill(charts, trendCharts(trend.days));
    json(withQuery("v1/reviews/trend", { days })).then(show, feedback.report);
  }

  fill(head.querySelector(".actions"), !query.batch_id && period, start);
  loadQueue();
  if (!query.batch_id) loadTrend();
  const batch =
    query.batch_id && el("a", { href: `#/batches/${encodeURIComponent(query.batch_id)}` }, "Open the batch");
  const node = el(
    "div.stack",
    head,
    !query.batch_id && [feedback.node, charts],
    el("div.card.flush", el("div.filters", wanted, batch, waiting), list.node),
  );
  return { title: "Review", node };
}
