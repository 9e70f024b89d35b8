/** The options of a check, as the service's own schema lists them. Each is on the screen, and is sent as shown. */
import { el, fill } from "../kit/dom.js";
import { field } from "../kit/fields.js";
import { dropdown } from "../kit/parts.js";
import { inWords } from "../kit/words.js";
import { json } from "../service/api.js";

const IN_VIEW = ["judge", "effort", "strictness", "require_citations", "repair"];
const CHOICES = {
  judge: {
    local: "Rules and the local model",
    rules: "Rules alone",
    llm: "Rules and the LLM",
    cascade: "Local first, then the LLM",
  },
  check_numbers: { row: "Yes, row by row" },
  repair: { llm: "Yes, by the LLM" },
};
let schemas;

/** `chosen` is filled in with the account's defaults, and then follows the controls. */
export function optionFields(chosen, signal, report) {
  const node = el("div.stack.options");
  show().catch((error) => signal.aborted || report(error));
  return node;

  async function show() {
    const [own, api] = await Promise.all([json("v1/options", { signal }), schemas ? null : json("openapi.json")]);
    schemas ??= api.components.schemas;
    const all = settingsOf(schemas["Options-Input"] ?? schemas.Options, chosen, own.options);
    const more = all.filter(({ name }) => !IN_VIEW.includes(name));
    const grid = (settings) => el("div.option-grid", settings.map(control));
    fill(
      node,
      grid(all.filter(({ name }) => IN_VIEW.includes(name))),
      el("details", { open: more.some(({ isDefault }) => !isDefault) }, el("summary", "More options"), grid(more)),
    );
  }
}

function settingsOf({ properties }, values, defaults) {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const group = schema.$ref && schemas[schema.$ref.split("/").at(-1)];
    if (group) return settingsOf(group, (values[name] ??= {}), defaults[name] ?? {});
    values[name] ??= defaults[name] ?? schema.default;
    return { name, schema, values, isDefault: (values[name] ?? null) === (schema.default ?? null) };
  });
}

function control({ name, schema, values }) {
  const choices = (schema.anyOf ?? [schema]).flatMap((one) =>
    one.type === "boolean" ? [false, true] : (one.enum ?? one.const ?? []),
  );
  const labelOf = (choice) => CHOICES[name]?.[choice] ?? { true: "Yes", false: "No" }[choice] ?? inWords(choice);
  const input = choices.length
    ? dropdown(null, Object.fromEntries(choices.map((choice) => [choice, labelOf(choice)])))
    : el("input", { type: "number", step: "any", min: 0, placeholder: "The service's limit" });
  input.value = values[name] ?? "";
  input.title = schema.description ?? "";
  input.addEventListener("input", () => {
    values[name] = choices.length ? choices[input.selectedIndex] : input.value ? Number(input.value) : null;
  });
  return field(inWords(name), input);
}
