import { el, fill } from "../kit/dom.js";
import { notice } from "../kit/parts.js";

/** A place on a screen where errors show. */
export class Feedback {
  node = el("div.feedback");
  #busy = false;

  /** Null clears it. */
  report = (error) => {
    const reasons = error?.problem?.reasons?.map((reason) => el("li", reason.detail));
    fill(this.node, error && notice("bad", error.message, reasons && el("ul", reasons)));
  };

  /** Makes an event handler that reports the action's failure, and ignores a second click while it runs. */
  guard(action) {
    return async (event) => {
      event?.preventDefault();
      if (this.#busy) return;
      const control = event?.submitter ?? event?.currentTarget;
      this.#busy = true;
      control?.setAttribute("aria-busy", true);
      this.report(null);
      try {
        await action(event);
      } catch (error) {
        this.report(error);
        this.node.scrollIntoView({ block: "nearest" });
      } finally {
        this.#busy = false;
        control?.removeAttribute("aria-busy");
      }
    };
  }

  button(label, action, style = "button") {
    return el(style, { type: "button", "data-key": [label].flat().at(-1), onclick: this.guard(action) }, label);
  }
}
