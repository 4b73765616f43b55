// The fields that say when a queue stops and who answers, for a new queue and for one that runs.

import { h } from "../lib/dom.js";
import { field, numberInput, select } from "../lib/forms.js";

const asShare = (percentage) => Number((percentage / 100).toFixed(10));
const asPercentage = (share) => Number((share * 100).toFixed(8));

const percentField = (label, name, share, hint) =>
  field(
    `${label}, in %`,
    numberInput(name, asPercentage(share), { min: Math.min(50, 100 * share), max: 99.9999 }),
    hint,
  );

const confidenceField = (share = 0.95) =>
  percentField("Confidence", "confidence", share, "How sure that promise must be");

export const accuracyFields = ({ max_error = 0.02, confidence } = {}) => [
  percentField(
    "Labels that must be right",
    "accuracy",
    1 - max_error,
    "Right means what your annotators would say",
  ),
  confidenceField(confidence),
];

/** A choice of how a search ends, with the fields of the way chosen. */
export function searchFields({ miss_cost, recall, confidence } = {}) {
  const ways = alternatives({
    miss_cost: field(
      "Items you would read for one more find",
      numberInput("miss_cost", miss_cost ?? 100, { isPositive: true }),
      "The search stops when finds have become rarer than that",
    ),
    recall: [
      h(
        "div.fields",
        percentField("Share that must be found", "recall", recall ?? 0.95),
        confidenceField(confidence),
      ),
      h(
        "p.meaning",
        "The proof takes a random sample of the unread items. Where the class has few items, that can be most of them.",
      ),
    ],
  });
  const choices = [
    ["miss_cost", "When reading no longer pays"],
    ["recall", "When enough are proved found"],
  ];
  const chosen = recall ? "recall" : "miss_cost";
  ways.show(chosen);
  const oninput = ({ target }) => ways.show(target.value);
  return [field("Stop", select("stop_by", choices, chosen, { oninput })), ways.elements];
}

/** A goal's numbers, from the values of `accuracyFields` or `searchFields`. */
export function goalNumbers({ accuracy, miss_cost, recall, confidence }) {
  if (accuracy) return { max_error: asShare(100 - accuracy), confidence: asShare(confidence) };
  if (recall) return { recall: asShare(recall), confidence: asShare(confidence) };
  return miss_cost ? { miss_cost } : {};
}

/** Groups of fields, of which only the one on show counts. */
export function alternatives(contents) {
  const groups = Object.entries(contents).map(([name, content]) => [
    name,
    h("fieldset.stack.tight", content),
  ]);
  function show(chosen) {
    for (const [name, group] of groups) group.hidden = group.disabled = name !== chosen;
  }
  return { elements: groups.map(([, group]) => group), show };
}

export function checkingField(present = 1) {
  const words = { 1: "No", auto: "Where it pays" };
  const choices = [...new Set([1, "auto", 2, 3, 5, present])].map((people) => [
    people,
    words[people] ?? `Always, by ${people} people`,
  ]);
  return field("Double-check answers?", select("checking", choices, present), "Each answer is paid for");
}

export const answersPerItem = ({ checking }) => Number(checking) || checking;

export const budgetField = (budget) =>
  field(
    "Budget, in labels",
    numberInput("budget", budget, { required: false, isWhole: true, placeholder: "No limit" }),
    "The queue never asks for more",
  );
