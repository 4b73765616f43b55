// What the user wants of a queue, and the questions that follow from each wish.

import { h, update } from "../lib/dom.js";
import { checkbox, field, select } from "../lib/forms.js";
import { priceFields, pricesOf } from "../parts/prices.js";
import { accuracyFields, alternatives, goalNumbers, searchFields } from "../parts/terms.js";
import { draft } from "./draft.js";

const WISHES = {
  model: ["A model", "For new data, at the least cost of labels and mistakes."],
  dataset: ["Every item labelled", "By people and a model, to a guaranteed accuracy."],
  find: ["All of one class found", "The likeliest items first, until few are left."],
};

/** `choice` is the form that takes the wish, and `terms` are the fields that go with it. */
export function goalSteps() {
  const target = select("class", [], null, { required: true });
  const terms = alternatives({
    model: [priceFields(), checkbox("macro_f1", "Rare classes matter as much as common ones (macro-F1)")],
    dataset: h("div.fields", accuracyFields()),
    find: [field("The class to find", target), searchFields()],
  });
  terms.show("model");

  const option = ([kind, [title, detail]]) =>
    h(
      "label.option",
      h("input", { type: "radio", name: "goal", value: kind, checked: kind === "model" }),
      h("span", h("strong", title), h("small", detail)),
    );
  const kind = () => choice.elements.goal.value;
  const choice = h(
    "form",
    { oninput: () => terms.show(kind()), onsubmit: (event) => event.preventDefault() },
    h("div.fields", { role: "radiogroup", "aria-label": "Goal" }, Object.entries(WISHES).map(option)),
  );

  /** No class is chosen for the user, as a search for the wrong one cannot be turned round. */
  function offer(classes) {
    const chosen = draft().values?.class;
    update(
      target,
      h("option", { value: "" }, "Choose a class"),
      classes.map((name) => h("option", { value: name }, name)),
    );
    target.value = classes.includes(chosen) ? chosen : "";
  }

  function settingsIn(values) {
    if (kind() !== "model") return { goal: { kind: kind(), class: values.class, ...goalNumbers(values) } };
    const metric = "macro_f1" in values ? "macro_f1" : undefined;
    return { goal: { kind: "model", metric }, prices: pricesOf(values) };
  }

  return { choice, terms: terms.elements, offer, settingsIn };
}
