// The three prices, asked in plain words, and what they add up to.

import { h, update } from "../lib/dom.js";
import { exact, rounded } from "../lib/format.js";
import { field, numberIn, numberInput } from "../lib/forms.js";

export const pricesOf = ({ label, error, predictions }) => ({ label, error, predictions });

export const hasOnePrice = ({ settings }) =>
  Object.values(settings.annotators).every(({ price }) => price === null);

/** What any one label costs. Null if that depends on who answers or on how many do, or if there are no prices. */
export const labelPrice = (queue) =>
  queue.settings.prices && queue.settings.answers_per_item === 1 && hasOnePrice(queue)
    ? queue.settings.prices.label
    : null;

export function priceFields(prices = {}) {
  const inputs = {
    label: numberInput("label", prices.label, { placeholder: "0.10" }),
    error: numberInput("error", prices.error, { placeholder: "0.05", isPositive: true }),
    predictions: numberInput("predictions", prices.predictions, {
      placeholder: "10000",
      min: 1,
      isWhole: true,
    }),
  };
  const meaning = h("p.meaning", { "aria-live": "polite" });
  function oninput() {
    const [label, error, predictions] = Object.values(inputs).map((input) => numberIn(input) ?? NaN);
    update(meaning, describe(label, error * predictions));
  }
  oninput();
  return h(
    "div.stack.tight",
    { oninput },
    h(
      "div.fields",
      field("A label costs", inputs.label, "Someone's time for one item"),
      field("A mistake costs", inputs.error, "One wrong prediction"),
      field("Predictions expected", inputs.predictions, "Over the model's life"),
    ),
    meaning,
  );
}

function describe(label, allWrong) {
  if (!(label >= 0 && allWrong > 0))
    return "Use any one currency. Rough figures will do, and you can change them later.";
  if (label === 0) return "Labels are free, so the queue goes on until the budget or the items run out.";
  if (label > allWrong / 2) return "One label costs more than it could save, so the queue will stop at once.";
  const labels = rounded(allWrong / 100 / label);
  const worth = `${exact(labels)} ${labels === 1 ? "label" : "labels"}`;
  return `Cutting the error by one percentage point saves ${exact(allWrong / 100)}, the price of ${worth}.`;
}
