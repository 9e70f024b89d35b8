import { el } from "../kit/dom.js";
import { field } from "../kit/fields.js";
import { notice } from "../kit/parts.js";
import { tryKey } from "../service/api.js";
import { Feedback } from "../service/feedback.js";
import { KEY_REFUSED, keyFault, signIn } from "../service/session.js";

/** `fault` is why the last key or link did not work. */
export function signInScreen(fault, done) {
  const feedback = new Feedback();
  const input = el("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    autofocus: true,
    placeholder: "uk_…",
  });
  const onsubmit = feedback.guard(async () => {
    const key = input.value.trim();
    if (keyFault(key)) throw new Error(keyFault(key));
    await tryKey(key).catch((error) => {
      throw error.status === 401 ? new Error(KEY_REFUSED) : error;
    });
    signIn(key);
    done();
  });
  if (fault) feedback.node.append(notice("bad", fault));
  const node = el(
    "form.card.sign-in.stack",
    { onsubmit },
    el(
      "div",
      el("h1", "Sign in"),
      el("p.muted", "See, claim by claim, whether an answer is supported by its sources."),
    ),
    field("API key", input),
    feedback.node,
    el("button.primary", "Sign in"),
    el(
      "p.muted",
      "An operator makes a key with ",
      el("code", "upheld keys create ACCOUNT"),
      ". It is kept until this tab closes.",
    ),
  );
  return { title: "Sign in", node };
}
