import { el } from "./dom.js";

export function field(label, control, hint) {
  return el("label.field", el("span", label, hint && el("small", " ", hint)), control);
}

export function textArea(rows, placeholder, required) {
  // Some browsers send text to a remote spelling service.
  return el("textarea", { rows, placeholder, required, dir: "auto", spellcheck: "false" });
}

/** Keeps a control and `target[name]` the same. */
export function bound(control, target, name) {
  const property = control.type === "checkbox" ? "checked" : "value";
  if (target[name] != null) control[property] = target[name];
  control.addEventListener("input", () => (target[name] = control[property]));
  return control;
}

export function checkbox(label, target, name) {
  return el("label.checkbox", bound(el("input", { type: "checkbox" }), target, name), label);
}
