import { replaceQuery } from "../kit/address.js";
import { el } from "../kit/dom.js";
import { badge, dropdown, pageHead, theirs } from "../kit/parts.js";
import { DECISIONS, OUTCOMES, RECOMMENDATIONS, moment } from "../kit/words.js";
import { outcomeOf } from "../result/banner.js";
import { JOB_PATHS } from "../service/api.js";
import { Listing } from "../service/listing.js";
import { isOpen } from "./check.js";

const CHANNELS = { api: "API", batch: "Batch", mcp: "MCP", gate: "CI gate" };
const LAYOUT = {
  label: "Checks",
  columns: ["Question and answer", "Recommendation", "Review", "Channel", "Sent"],
  empty: "No checks to show.",
  isOpen,
  cells: (job) => [
    preview(job, `#/checks/${job.request_id}`),
    badge(outcomeOf(job)),
    job.review_decision && badge(DECISIONS[job.review_decision]),
    CHANNELS[job.channel],
    el("span.tight", moment(job.created_at)),
  ],
};

/** The start of a job's question and answer, as a link. */
export function preview({ request_id: id, question_preview: question, answer_preview: answer, ...job }, href) {
  const label = answer ? theirs(answer) : [job.content_expired ? "Erased " : "No answer ", el("code", id)];
  return el(
    "div.preview",
    question && el("span.muted", theirs(question)),
    el("a.row-link", { href, "data-key": id }, label),
  );
}

export function recommendationFilter(value, onchange) {
  const choices = Object.fromEntries(RECOMMENDATIONS.map((name) => [name, OUTCOMES[name].label]));
  return dropdown("Recommendation", { "": "Any recommendation", ...choices }, onchange, value);
}

export function historyScreen({ query, signal }) {
  const list = new Listing(LAYOUT, signal);
  const kind = dropdown("Kind", { "": "Checked answers", answer: "Generated answers" }, narrow, query.kind);
  const wanted = recommendationFilter(query.recommendation, narrow);
  const load = () => list.load(JOB_PATHS[kind.value || "verify"], { recommendation: wanted.value });

  function narrow() {
    replaceQuery({ kind: kind.value, recommendation: wanted.value });
    load();
  }

  load();
  const head = pageHead("History", "This account's single checks, from this page and from your applications.");
  const card = el("div.card.flush", el("div.filters", kind, wanted), list.node);
  return { title: "History", node: el("div.stack", head, card) };
}
