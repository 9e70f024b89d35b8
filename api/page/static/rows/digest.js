import { VERDICTS } from "../kit/words.js";

/** The few facts of a result line that the table and charts need. Whole results would not fit for a large batch. */
export function digest({ custom_id: id, result, error }, number) {
  const row = { number, id: id ?? `Row ${number}` };
  if (!result) return { ...row, ...unchecked(error) };
  const failing = result.claims.filter((claim) => !claim.passed);
  const worst = Object.keys(VERDICTS).flatMap((verdict) => failing.find((claim) => claim.verdict === verdict) ?? [])[0];
  const reasons = [...new Set(failing.map((claim) => claim.failure_reason ?? claim.verdict))];
  const stopped = result.release_recommendation !== "allow";
  return {
    ...row,
    requestId: result.request_id,
    outcome: result.release_recommendation,
    reasons: stopped ? (reasons.length ? reasons : result.release_reasons) : [],
    finding: worst?.explanation ?? "",
    passed: result.claims.length - failing.length,
    total: result.claims.length,
    isRetryable: result.status === "partial" && !result.content_expired,
  };
}

function unchecked(error) {
  const finding = error.line ? `Line ${error.line}: ${error.detail}` : error.detail;
  if (error.code === "cancelled") return { outcome: "cancelled", reasons: [], finding, error };
  // A row with a line was refused at upload, and one with status 410 is erased: neither can run again.
  return { outcome: "failed", reasons: [error.code], finding, error, isRetryable: !error.line && error.status !== 410 };
}
