import { el } from "./dom.js";
import { icon } from "./icons.js";

/** `state` is an entry of VERDICTS or OUTCOMES. */
export function badge(state, label = state.label) {
  return el(`span.badge.${state.tone}`, icon(state.icon), label);
}

export function notice(tone, ...content) {
  const isError = tone === "bad";
  return el(`div.notice.${tone}`, { role: isError && "alert" }, icon(isError ? "warning" : "info"), el("div", content));
}

/** Users' text, isolated so that its writing direction cannot reorder what is around it. */
export function theirs(...content) {
  return el("bdi", content);
}

export function card(title, ...content) {
  return el("section.card", el("h2.eyebrow", title), content);
}

export function pageHead(title, subtitle, ...actions) {
  return el(
    "header.page-head",
    el("div", el("h1", title), subtitle && el("p.muted", subtitle)),
    el("div.actions", actions),
  );
}

export function masthead(...content) {
  return el(
    "header.masthead",
    el("div.masthead-row", el("span.brand", el("span.logo", icon("logo")), "Upheld"), content),
  );
}

/** Steps back or on. It stays focusable at the end of the range, where `go` is absent, so that focus is not lost. */
export function stepper(direction, label, go) {
  const attributes = { "aria-label": label, title: label, "data-key": label, "aria-disabled": !go };
  return el("button.square", { type: "button", ...attributes, onclick: () => go && go() }, icon(direction));
}

/** `choices` maps values to labels. */
export function dropdown(label, choices, onchange, chosen) {
  const option = ([value, text]) => el("option", { value, selected: value === chosen }, text);
  return el("select", { "aria-label": label, onchange }, Object.entries(choices).map(option));
}

export function keyCap(key) {
  return el("kbd", { "aria-hidden": true }, key);
}

export function table(label, columns, rows) {
  const head = el(
    "tr",
    columns.map((name) => el("th", { scope: "col" }, name)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      cells.map((cell, position) => el("td", { "data-label": columns[position] }, cell)),
    ),
  );
  return el("div.table-frame", el("table", { "aria-label": label }, el("thead", head), el("tbody", body)));
}

/** Terms with no value are left out. */
export function definitions(pairs) {
  return el(
    "dl.facts",
    pairs.map(([term, value]) => value && [el("dt", term), el("dd", value)]),
  );
}
