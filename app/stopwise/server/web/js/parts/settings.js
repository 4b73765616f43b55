// Changes to what a queue pays, how long it goes on, and whether it runs.

import { get, patch, queuePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ask, changedMeanwhile, field, numberInput } from "../lib/forms.js";
import { button } from "../lib/widgets.js";
import { isSearch } from "./figures.js";
import { priceFields, pricesOf } from "./prices.js";
import { mayChange, mayChangeAll } from "./stakes.js";
import {
  accuracyFields,
  answersPerItem,
  budgetField,
  checkingField,
  goalNumbers,
  searchFields,
} from "./terms.js";

export const settingsTitle = ({ settings: { goal } }) =>
  goal.kind === "model" ? "Prices and budget" : "Goal and budget";

export function editSettings(queue, done) {
  const { goal, prices, gamma, budget, answers_per_item, stopping } = queue.settings;
  const fields = [
    goal.kind === "dataset" && h("div.fields", accuracyFields(goal)),
    isSearch(queue) && stopping !== "never" && searchFields(goal),
    prices && priceFields(prices),
    !prices &&
      gamma !== null &&
      field("Gamma", numberInput("gamma", gamma), "The drop in error rate that a label must buy"),
    budgetField(budget),
    checkingField(answers_per_item),
  ];
  ask(settingsTitle(queue), fields, {
    action: "Save",
    submit: (values) =>
      changeSettings(queue, { ...values, ...goalNumbers(values), answers_per_item: answersPerItem(values) }),
    done,
  });
}

const GOAL_NUMBERS = ["max_error", "miss_cost", "recall", "confidence"];
const PRICES = ["label", "error", "predictions"];
const OTHERS = ["gamma", "budget", "answers_per_item"];

const termsOf = ({ settings }) => ({ ...settings, ...settings.prices, ...settings.goal });

/** Saves those `values` that differ from what `seen` had, and so keeps what others have changed since. */
export async function changeSettings(seen, values) {
  const queue = await get(queuePath(seen.name));
  const [old, now] = [termsOf(seen), termsOf(queue)];
  const editedOf = (names) => names.filter((name) => name in values && values[name] !== old[name]);
  const [goal, prices, others] = [GOAL_NUMBERS, PRICES, OTHERS].map(editedOf);
  const edited = [...goal, ...prices, ...others];
  if (edited.some((name) => now[name] !== old[name] && now[name] !== values[name])) throw changedMeanwhile();
  if (!edited.length) return queue;
  const change = edited.includes("answers_per_item") ? "people" : goal.length ? "goal" : "reopening";
  if (!(await mayChangeAll([queue], change))) return null;
  const pick = (names) => Object.fromEntries(names.map((name) => [name, values[name]]));
  return patch(queuePath(queue.name), {
    ...pick(others),
    goal: goal.length ? pick(goal) : undefined,
    prices: prices.length ? pricesOf({ ...now, ...pick(prices) }) : undefined,
  });
}

export async function setPaused(queue, paused) {
  if (!paused && !(await mayChange(queue.name, "reopening"))) return queue;
  return patch(queuePath(queue.name), { paused });
}

/** The button that would let a stopped queue go on, if there is one. */
export function reopenButton(queue, reason, done) {
  if (reason === "paused") return button("Resume", async () => done(await setPaused(queue, false)));
  const label = {
    not_worth_it: isSearch(queue) ? "Search further" : "Change the prices",
    budget: "Raise the budget",
  }[reason];
  return label && button(label, () => editSettings(queue, done));
}
