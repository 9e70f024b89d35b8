/**
 * Builds an element: el("a.button", { href }, "Open"). The attributes may be left out.
 * Strings only ever become text nodes, which is what keeps users' text from being markup.
 */
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  appendAll(element, content);
  return element;
}

/** Replaces an element's children. Focus passes to the new element with the same `data-key`. */
export function fill(element, ...content) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren();
  appendAll(element, content);
  if (focused) element.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  return element;
}

function appendAll(element, content) {
  for (const child of content.flat(Infinity)) if (child) element.append(child);
}

/** Waits while a control is held down: if it were replaced then, the click would be lost. */
export async function handsOff() {
  while (document.querySelector(':is(a, button, [role="button"]):active')) {
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** Single keys for a screen. They rest while the reader types, and a held key counts once. */
export function onKeys(actions, signal) {
  const listener = (event) => {
    const key = event.key.toLowerCase();
    const isBusy = event.target.closest("input, textarea, select") || document.querySelector("dialog[open]");
    if (!Object.hasOwn(actions, key) || isBusy || event.repeat || event.altKey || event.ctrlKey || event.metaKey)
      return;
    event.preventDefault();
    actions[key]();
  };
  document.addEventListener("keydown", listener, { signal });
}

export function spoken(text) {
  return el("span.spoken", text);
}

const announcer = el("div.spoken", { role: "status" });

/** Tells screen readers of a change that happened away from the focus. */
export function announce(text) {
  if (announcer.textContent !== text) announcer.textContent = text;
}

export function mount(...content) {
  document.body.prepend(...content, announcer);
}

export function focusHeading(container) {
  const heading = container.querySelector("h1");
  heading?.setAttribute("tabindex", "-1");
  heading?.focus({ preventScroll: true });
  window.scrollTo(0, 0);
}
