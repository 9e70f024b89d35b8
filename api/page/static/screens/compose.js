import { el, fill } from "../kit/dom.js";
import { bound, checkbox, field, textArea } from "../kit/fields.js";
import { icon } from "../kit/icons.js";
import { pageHead, theirs } from "../kit/parts.js";
import { inWords } from "../kit/words.js";
import { JOB_PATHS, createOnce, json, post } from "../service/api.js";
import { Feedback } from "../service/feedback.js";
import { discard, hasUnsent, unsent } from "../service/unsent.js";
import { optionFields } from "./options.js";

const FORM = "check";
const SOURCE_DETAILS = { id: "Id", title: "Title", version: "Version", url: "URL" };

/** A source whose id is its position has none in the form, so that its id goes on following its label. */
function formOf({ question, answer, sources, options, earlier_replies, allow_no_sources }) {
  const own = (source, position) => ({ ...source, id: source.id === `${position + 1}` ? "" : source.id });
  return {
    question: question ?? "",
    answer: answer ?? "",
    sources: sources?.length ? sources.map(own) : [{ text: "" }],
    options: options ?? {},
    earlier_replies,
    allow_no_sources,
  };
}

function idOf(source, position) {
  return source.id?.trim() || `${position + 1}`;
}

function mayDiscardForm() {
  const may = !hasUnsent(FORM) || confirm("Discard what you have typed under New check?");
  if (may) discard(FORM);
  return may;
}

/** `origins` are the ids of the check, and of its batch if it has one. */
export function editRequest(request, origins) {
  if (!mayDiscardForm()) return;
  unsent(FORM, formOf(request), origins);
  location.assign("#/");
}

async function send(form) {
  const numbered = form.sources.map((source, position) => ({ ...source, id: idOf(source, position) }));
  // An empty source is dropped, and the others keep the numbers on their labels.
  const sources = numbered.filter((source) => source.text.trim());
  const request = { ...form, question: form.question || null, sources };
  try {
    return (await createOnce("check", (headers) => post(JOB_PATHS.verify, request, headers))).request_id;
  } catch (error) {
    const path = error.problem?.field;
    if (!path) throw error;
    const [, position, part] = path.match(/^sources\.(\d+)\.(\w+)/) ?? [];
    const source = part && `Source ${numbered.indexOf(sources[position]) + 1}`;
    const label = part === "text" ? source : part ? `${source}, ${part}` : inWords(path.split(".").at(-1));
    throw new Error(error.message.startsWith(path) ? label + error.message.slice(path.length) : error.message);
  }
}

export function composeScreen({ signal, rebuild }) {
  const draft = unsent(FORM, formOf({}));
  const feedback = new Feedback();
  const examples = el("div.examples", { role: "group", "aria-label": "Examples" });
  const open = (requestId) => signal.aborted || location.assign(`#/checks/${requestId}`);

  async function submit() {
    const sent = JSON.stringify(draft);
    const requestId = await send(draft);
    // What was typed while the request was on its way has not been sent.
    if (JSON.stringify(unsent(FORM, formOf({}))) === sent) discard(FORM);
    open(requestId);
  }

  function exampleButton({ name, about, request }) {
    const onclick = feedback.guard(async () => open(await send(request)));
    return el("button.example", { type: "button", onclick }, el("strong", name), el("small", about));
  }

  const form = el(
    "form.stack",
    {
      onsubmit: feedback.guard(submit),
      onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
    },
    el("div.compose-columns", answerFields(draft), sourceFields(draft)),
    feedback.node,
    el(
      "div.card.submit-row",
      optionFields(draft.options, signal, feedback.report),
      el(
        "div.actions",
        feedback.button("Clear", () => mayDiscardForm() && rebuild()),
        el("button.primary", "Check the answer"),
      ),
    ),
  );
  json("page/examples.json").then((all) => fill(examples, all.map(exampleButton)), feedback.report);
  const head = pageHead("Check an answer", "Paste an answer and the sources it should rest on, or run an example.");
  return { title: "Check an answer", node: el("div.stack", head, examples, form) };
}

function answerFields(draft) {
  const earlier = (_, position, replies) =>
    field(`Earlier reply ${position + 1}`, bound(textArea(2), replies, position), "context, never evidence");
  return el(
    "div.card.answer-fields",
    draft.earlier_replies?.map(earlier),
    field("Question", bound(textArea(2, "What was asked"), draft, "question"), "optional"),
    field("Answer", bound(textArea(10, "The answer to check, as text or Markdown", true), draft, "answer")),
  );
}

function sourceFields(draft) {
  const node = el("div.card.stack");

  function change(edit) {
    edit(draft.sources);
    show();
    [...node.querySelectorAll("textarea")].at(-1).focus();
  }

  function sourceFieldset(source, position) {
    const name = `Source ${position + 1}`;
    const marker = theirs();
    const showMarker = () => fill(marker, `[${idOf(source, position)}]`);
    const line = ([property, label]) => field(label, bound(el("input", { type: "text" }), source, property));
    const text = textArea(draft.sources.length > 1 ? 5 : 11, "Prose, a Markdown table or a JSON record");
    const onclick = () => change((sources) => sources.splice(position, 1));
    return el(
      "div.source-fields",
      { role: "group", "aria-label": `${name} and its details`, oninput: showMarker },
      field(name, bound(text, source, "text"), ["cited as ", showMarker()]),
      draft.sources.length > 1 &&
        el("button.link.remove", { type: "button", "aria-label": `Remove ${name}`, onclick }, "Remove"),
      el(
        "details",
        { open: Boolean(source.superseded) || Object.keys(SOURCE_DETAILS).some((property) => source[property]) },
        el("summary", "Id, title and version"),
        el("div.source-details", Object.entries(SOURCE_DETAILS).map(line)),
        checkbox("Superseded by a newer source", source, "superseded"),
      ),
    );
  }

  function show() {
    const onclick = () => change((sources) => sources.push({ text: "" }));
    return fill(
      node,
      draft.sources.map(sourceFieldset),
      el("div", el("button", { type: "button", onclick }, icon("plus"), "Add a source")),
      draft.allow_no_sources != null && checkbox("Check even with no source", draft, "allow_no_sources"),
    );
  }

  return show();
}
