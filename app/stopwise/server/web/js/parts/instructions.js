// What annotators are told: the queue's instructions, and what belongs in each class.

import { get, patch, queuePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ask, changedMeanwhile, dialog, field } from "../lib/forms.js";
import { quoted } from "../lib/widgets.js";

export const descriptionsOf = ({ settings }) => new Map(Object.entries(settings.class_descriptions ?? {}));
export const hasInstructions = (queue) =>
  Boolean(queue.settings.instructions) || descriptionsOf(queue).size > 0;

export function showInstructions(queue) {
  const descriptions = descriptionsOf(queue);
  const entries = queue.classes
    .filter((name) => descriptions.has(name))
    .map((name) => h("div", h("dt", quoted(name)), h("dd", descriptions.get(name))));
  dialog(
    "Instructions",
    h(
      "div.instructions.stack",
      { tabindex: 0, role: "group", "aria-label": "The instructions" },
      queue.settings.instructions && h("p", queue.settings.instructions),
      entries.length > 0 && h("dl.stack.tight", entries),
    ),
  );
}

export const instructionsField = (text) =>
  field(
    "Instructions",
    h("textarea", { name: "instructions", rows: 4, maxlength: 20_000, dir: "auto" }, text),
    "Annotators can open them at any time",
  );

export const descriptionKey = (name) => `describe ${name}`;

/** `textOf` gives a class's description so far. */
export const descriptionFields = (classes, textOf) =>
  classes.map((name) =>
    h(
      "div",
      { "data-key": descriptionKey(name) },
      field(
        ["What belongs in ", quoted(name)],
        h("textarea", { name: descriptionKey(name), rows: 1, maxlength: 2000, dir: "auto" }, textOf(name)),
      ),
    ),
  );

/** The settings that those fields give. */
export function instructionsIn(values, classes) {
  const described = classes
    .map((name) => [name, values[descriptionKey(name)].trim()])
    .filter(([, text]) => text);
  return {
    instructions: values.instructions.trim() || null,
    class_descriptions: described.length ? Object.fromEntries(described) : null,
  };
}

export function editInstructions(seen, done) {
  const descriptions = descriptionsOf(seen);
  const textsOf = ({ classes, settings }) =>
    JSON.stringify([classes, settings.instructions, settings.class_descriptions]);
  const fields = [
    instructionsField(seen.settings.instructions),
    descriptionFields(seen.classes, (name) => descriptions.get(name)),
  ];
  ask("Instructions", fields, {
    action: "Save",
    async submit(values) {
      if (textsOf(await get(queuePath(seen.name))) !== textsOf(seen)) throw changedMeanwhile();
      return patch(queuePath(seen.name), instructionsIn(values, seen.classes));
    },
    done,
  });
}
