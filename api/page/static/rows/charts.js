import { el } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { card } from "../kit/parts.js";
import { OUTCOMES, RECOMMENDATIONS, counted, figure, inWords, percentage } from "../kit/words.js";

export const ROW_OUTCOMES = [...RECOMMENDATIONS, "failed", "cancelled"];
const REASONS_CHARTED = 5;

/** Recommendations and the commonest reasons. Each bar is a button that filters the rows. */
export function charts(tally, filter, toggle) {
  const bar = (facet, value, count, tone, ...label) => {
    const share = count / (tally.rows || 1);
    const length = el("span");
    length.style.width = count ? `max(3px, ${share * 100}%)` : "0";
    return el(
      `button.bar.${tone}`,
      {
        type: "button",
        "data-key": value,
        "aria-pressed": filter[facet] === value,
        onclick: () => toggle(facet, value),
      },
      el("span.bar-label", label),
      el("span.bar-track", length),
      el("span.bar-count", { title: counted(count, "row") }, figure(count)),
      el("span.bar-share", percentage(share)),
    );
  };
  const outcomes = ROW_OUTCOMES.filter((name) => name !== "cancelled" || tally.outcomes.has(name)).map((name) => {
    const { tone, label, icon: shape } = OUTCOMES[name];
    return bar("outcome", name, tally.outcomes.get(name) ?? 0, tone, icon(shape), label);
  });
  const reasons = [...tally.reasons]
    .sort(([, one], [, other]) => other - one)
    .slice(0, REASONS_CHARTED)
    .map(([reason, count]) => bar("reason", reason, count, "plain", inWords(reason)));
  return [
    card("Recommendations", outcomes),
    card("Commonest reasons", reasons.length ? reasons : el("p.muted", "No row has been stopped.")),
  ];
}
