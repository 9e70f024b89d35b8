/** Forms that have not been sent. They outlive their screens, but not the page: content never enters storage. */
const forms = new Map();

/** The form of that name, or a new one that starts as `initial`. `origins` are the ids of the work it copies from. */
export function unsent(name, initial, origins = []) {
  if (!forms.has(name)) forms.set(name, { value: structuredClone(initial), start: essence(initial), origins });
  return forms.get(name).value;
}

/** Whether that form, or with no name any form, holds something that was typed. */
export function hasUnsent(name) {
  return [...forms].some(([each, form]) => (!name || each === name) && essence(form.value) !== form.start);
}

export function discard(name) {
  forms.delete(name);
}

/** Erasing a check or a batch also erases the page's copies of it. */
export function discardCopiesOf(id) {
  for (const [name, { origins }] of forms) if (origins.includes(id)) forms.delete(name);
}

/** A choice of options is quickly made again, and is not worth a question. */
function essence({ options, ...typed }) {
  return JSON.stringify(typed);
}

window.addEventListener("keychanged", () => forms.clear());
