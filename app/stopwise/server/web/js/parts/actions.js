// What an admin can do to a queue, from its dashboard or its stop screen.

import { get, patch, post, queuePath, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { ask, field, mistake, numberInput, textInput } from "../lib/forms.js";
import { button, quoted } from "../lib/widgets.js";
import { priceFields, pricesOf } from "./prices.js";

export function save(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const download = async (queue, route, query) =>
  save(await get(queuePath(queue.name, route), { query, as: "file" }));

export const downloadLabels = (queue, format = "csv", columns = null) =>
  download(queue, "/export", { format, columns });

export const budgetField = (budget) =>
  field(
    "Budget, in labels",
    numberInput("budget", budget, { required: false, step: 1, placeholder: "No limit" }),
    "The queue never asks for more",
  );

export const budgetOf = (values) => (values.budget === "" ? null : Number(values.budget));

export function editSettings(queue, done) {
  const { prices, gamma, budget } = queue.settings;
  const gammaField = () =>
    field("Gamma", numberInput("gamma", gamma), "The drop in error rate that a label must buy");
  ask(
    "Prices and budget",
    [prices ? priceFields(prices) : gamma !== null && gammaField(), budgetField(budget)],
    {
      action: "Save",
      async submit(values) {
        const price = prices
          ? { prices: pricesOf(values) }
          : gamma !== null && { gamma: Number(values.gamma) };
        done(await patch(queuePath(queue.name), { ...price, budget: budgetOf(values) }));
      },
    },
  );
}

export const setPaused = (queue, paused) => patch(queuePath(queue.name), { paused });

/** The button that would let a stopped queue go on, if there is one. */
export function reopenButton(queue, reason, done) {
  if (reason === "paused") return button("Resume", async () => done(await setPaused(queue, false)));
  const label = { not_worth_it: "Change the prices", budget: "Raise the budget" }[reason];
  return label && button(label, () => editSettings(queue, done));
}

const plain = (name) => name.replace(/\s+/g, "").toLowerCase();

/** The class that `name` would be mistaken for, as it differs at most in case or spacing. */
export const lookalike = (name, classes) => classes.find((known) => plain(known) === plain(name));

export function addClass(queue, suggestion, done) {
  ask("New class", field("Name", textInput("name", { value: suggestion })), {
    action: "Add class",
    async submit(values) {
      const [name, twin] = [values.name.trim(), lookalike(values.name, queue.classes)];
      if (twin) throw mistake(`There is already a class named “${twin}”.`);
      done(await post(queuePath(queue.name, "/classes"), { name }), name);
    },
  });
}

export function deleteQueue(queue) {
  const warning = h(
    "p",
    "This deletes ",
    quoted(queue.name),
    ` and its ${counted(queue.labels, "label")} for good.`,
  );
  ask("Delete this queue?", [warning, field("Type the queue's name to confirm", textInput("name"))], {
    action: "Delete",
    tone: "danger",
    async submit({ name }) {
      if (name.trim() !== queue.name) throw mistake("That is not this queue's name.");
      await remove(queuePath(queue.name));
      location.hash = "#/";
    },
  });
}
