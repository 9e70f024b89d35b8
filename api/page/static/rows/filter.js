/**
 * The rows that pass the filter, in the file's order. A search puts the closest ids first, and findings last.
 * The row `kept` stays whatever the filter says, so that it has neighbours.
 */
export function matchingRows(rows, { outcome, reason, search }, kept) {
  const words = search.trim().toLowerCase();
  const isFailing = (row) => row.outcome !== "allow" && row.outcome !== "cancelled";
  const passing = rows.filter(
    (row) =>
      row === kept ||
      ((!outcome || row.outcome === outcome || (outcome === "failing" && isFailing(row))) &&
        (!reason || row.reasons.includes(reason))),
  );
  if (!words) return passing;
  const ranks = [[], [], [], []];
  for (const row of passing) {
    const id = row.id.toLowerCase();
    const inFinding = row === kept || row.finding.toLowerCase().includes(words);
    ranks[[id === words, id.startsWith(words), id.includes(words), inFinding].indexOf(true)]?.push(row);
  }
  return ranks.flat();
}
