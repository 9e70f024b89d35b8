/** What the page calls things. Each state has a tone for its colour, and an icon so that colour is never alone. */

/** Worst first. */
export const VERDICTS = {
  contradicted: { label: "Contradicted", tone: "bad", icon: "cross" },
  unsupported: { label: "Unsupported", tone: "warn", icon: "warning" },
  partially_supported: { label: "Partially supported", tone: "part", icon: "half" },
  unverifiable: { label: "Unverifiable", tone: "open", icon: "question" },
  pending: { label: "Pending", tone: "idle", icon: "clock" },
  supported: { label: "Supported", tone: "good", icon: "tick" },
};

/** The recommendations, then the states of a job or row that has none. */
export const OUTCOMES = {
  allow: { label: "Allow", tone: "good", icon: "tick", advice: "Nothing here stands in the way of release." },
  cite_required: {
    label: "Citation required",
    tone: "part",
    icon: "brackets",
    advice: "Mend the citations before release.",
  },
  human_review: {
    label: "Human review",
    tone: "open",
    icon: "person",
    advice: "A person should read this before release.",
  },
  revise: { label: "Revise", tone: "bad", icon: "pencil", advice: "Do not release this answer as it stands." },
  failed: { label: "Not checked", tone: "idle", icon: "stop", advice: "The check failed." },
  cancelled: { label: "Cancelled", tone: "idle", icon: "stop", advice: "The check was cancelled before it finished." },
  queued: { label: "Queued", tone: "idle", icon: "clock", advice: "Waiting for a worker." },
  running: { label: "Checking", tone: "idle", icon: "clock", advice: "Verdicts are provisional until the check ends." },
};

export const RECOMMENDATIONS = ["allow", "cite_required", "human_review", "revise"];

/** A reviewer's. */
export const DECISIONS = {
  release: { label: "Released", tone: "good", icon: "person" },
  reject: { label: "Rejected", tone: "bad", icon: "person" },
};

const REASONS = {
  qualifier_loss: "Qualifier dropped",
  number_mismatch: "Wrong figure",
  date_mismatch: "Wrong date",
  entity_mismatch: "Wrong name or party",
  negation: "Opposite of the source",
  no_support: "Not in the sources",
  no_evidence: "No evidence found",
  partial_support: "Only part is supported",
  superseded: "Out of date",
  superseded_source: "Only a superseded source",
  comparative: "A comparison",
  judgement: "An opinion",
  low_score: "The judge abstained",
  needs_model: "Rules alone cannot decide",
  deadline: "Out of time",
  budget: "Over the budget",
  invalid_json: "Invalid JSON",
};

/** New reasons may appear at any time, so an unknown one is simply spelt out. */
export function inWords(name) {
  if (Object.hasOwn(REASONS, name)) return REASONS[name];
  return /^[a-z_]+$/.test(name) ? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ") : name;
}

export function figure(number) {
  return number.toLocaleString("en");
}

export function counted(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** Never rounds to none or all: "100% allowed" must mean every row. */
export function percentage(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}

export function moment(timestamp) {
  return new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}
