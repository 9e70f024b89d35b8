/** Recommendations and reviewers' agreement, day by day. */
import { el } from "../kit/dom.js";
import { badge, card, table } from "../kit/parts.js";
import { OUTCOMES, RECOMMENDATIONS, counted, figure, percentage } from "../kit/words.js";

const sum = (items, count) => items.reduce((total, item) => total + count(item), 0);
const checksOf = (day) => sum(RECOMMENDATIONS, (name) => day.checked[name]);
/** Only `allow` and `revise` take a side that a reviewer can agree with. */
const agreedOf = (day) => day.released.allow + day.rejected.revise;
const judgedOf = (day) => agreedOf(day) + day.rejected.allow + day.released.revise;

export function trendCharts(days) {
  return [card("Recommendations by day", volume(days)), card("Reviewers' agreement", agreement(days))];
}

function volume(days) {
  const most = Math.max(1, ...days.map(checksOf));
  const column = (day) =>
    RECOMMENDATIONS.filter((name) => day.checked[name]).map((name) => {
      const segment = el(`span.segment.${OUTCOMES[name].tone}`);
      segment.style.height = `${(day.checked[name] / most) * 100}%`;
      return segment;
    });
  const total = (name) =>
    badge(OUTCOMES[name], `${figure(sum(days, (day) => day.checked[name]))} ${OUTCOMES[name].label.toLowerCase()}`);
  const cells = (day) => RECOMMENDATIONS.map((name) => figure(day.checked[name]));
  return [
    el("div.legend", RECOMMENDATIONS.map(total)),
    plot(days, [figure(most), "0"], column, (day) => counted(checksOf(day), "check")),
    figures(
      "Recommendations by day",
      RECOMMENDATIONS.map((name) => OUTCOMES[name].label),
      days.filter(checksOf),
      cells,
    ),
  ];
}

function agreement(days) {
  const [agreed, judged] = [sum(days, agreedOf), sum(days, judgedOf)];
  const dot = (day) => {
    if (day.agreement == null) return null;
    const mark = el("span.dot");
    mark.style.bottom = `${day.agreement * 100}%`;
    return mark;
  };
  const cells = (day) => [agreedOf(day), day.rejected.allow, day.released.revise].map(figure);
  return [
    el(
      "p.headline",
      judged
        ? [el("strong", percentage(agreed / judged)), ` of ${counted(judged, "reviewed check")} marked Allow or Revise`]
        : "No check marked Allow or Revise has been reviewed.",
    ),
    plot(days, ["100%", "0%"], dot, (day) => `${figure(agreedOf(day))} of ${figure(judgedOf(day))} agreed`),
    figures("Agreement by day", ["Agreed", "Allow, rejected", "Revise, released"], days.filter(judgedOf), cells),
  ];
}

/** Screen readers get the table instead. */
function plot(days, scale, marksOf, describe) {
  const column = (day) => el("div", { title: `${dayName(day)}: ${describe(day)}` }, marksOf(day));
  const ends = (labels) => labels.map((label) => el("span", label));
  return el(
    "div.plot",
    { "aria-hidden": true },
    el("div.scale", ends(scale)),
    el("div.columns", days.map(column)),
    el("div.dates", ends([days[0], days.at(-1)].map(dayName))),
  );
}

function figures(label, columns, days, cells) {
  const rows = days.toReversed().map((day) => [dayName(day), ...cells(day)]);
  return (
    rows.length && el("details.figures", el("summary", "As a table"), table(label, ["Day (UTC)", ...columns], rows))
  );
}

function dayName({ day }) {
  return new Date(day).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });
}
