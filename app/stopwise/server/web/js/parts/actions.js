// What an admin can do to a queue, from its dashboard or its stop screen.

import { get, patch, post, queuePath, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { ask, checkbox, field, mistake, numberInput, textInput } from "../lib/forms.js";
import { button, quoted } from "../lib/widgets.js";
import { priceFields, pricesOf } from "./prices.js";
import { mayChange, mayChangeAll } from "./stakes.js";

export function save(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const download = async (queue, route, query) =>
  save(await get(queuePath(queue.name, route), { query, as: "file" }));

/** The names of the queues whose labels are to be downloaded with the data set's own columns. */
export const withColumns = new Set();

export const downloadLabels = (queue, format = "csv", route = "/export") =>
  download(queue, route, { format, columns: withColumns.has(queue.name) || null });

export const budgetField = (budget) =>
  field(
    "Budget, in labels",
    numberInput("budget", budget, { required: false, isWhole: true, placeholder: "No limit" }),
    "The queue never asks for more",
  );

export function editSettings(queue, done) {
  const { prices, gamma, budget } = queue.settings;
  const gammaField = () =>
    field("Gamma", numberInput("gamma", gamma), "The drop in error rate that a label must buy");
  ask(
    "Prices and budget",
    [prices ? priceFields(prices) : gamma !== null && gammaField(), budgetField(budget)],
    {
      action: "Save",
      submit: (values) => changeSettings(queue, values),
      done,
    },
  );
}

const termsOf = ({ settings: { prices, gamma, budget } }) => ({ ...prices, gamma, budget });

/** Saves those `values` that differ from what `seen` had, and so keeps what others have changed since. */
export async function changeSettings(seen, values) {
  const queue = await get(queuePath(seen.name));
  const [old, now] = [termsOf(seen), termsOf(queue)];
  const edited = Object.keys(values).filter((name) => values[name] !== old[name]);
  if (edited.some((name) => now[name] !== old[name] && now[name] !== values[name]))
    throw mistake("Somebody has changed that in the meantime. Open this again to see what it is now.");
  if (!edited.length) return queue;
  if (!(await mayChangeAll([queue], "reopening"))) return null;
  const change = Object.fromEntries(edited.map((name) => [name, values[name]]));
  const { gamma, budget, ...prices } = change;
  const hasPrices = Object.keys(prices).length > 0;
  return patch(queuePath(queue.name), {
    gamma,
    budget,
    prices: hasPrices ? pricesOf({ ...now, ...prices }) : undefined,
  });
}

export async function setPaused(queue, paused) {
  if (!paused && !(await mayChange(queue.name, "reopening"))) return queue;
  return patch(queuePath(queue.name), { paused });
}

/** The button that would let a stopped queue go on, if there is one. */
export function reopenButton(queue, reason, done) {
  if (reason === "paused") return button("Resume", async () => done(await setPaused(queue, false)));
  const label = { not_worth_it: "Change the prices", budget: "Raise the budget" }[reason];
  return label && button(label, () => editSettings(queue, done));
}

const plain = (name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_\u200b-\u200f]|(?<=\p{L})-(?=\p{L})/gu, "");

/** The one of `names` that `name` would be mistaken for, as it differs at most in case or spacing. */
export const lookalike = (name, names) => names.find((known) => plain(known) === plain(name));

/** Refuses a name that looks like one of `classes`, with a box to tick that sets `force`. */
export function refuseLookalike(name, classes, force) {
  const twin = lookalike(name, classes);
  if (twin === undefined || (force && twin !== name)) return;
  const insist = twin !== name && checkbox("force", "Keep both, as they mean different things");
  throw mistake(`There is already a class named “${twin}”.`, insist);
}

export function addClass({ name: queueName }, suggestion, done) {
  let name;
  ask("New class", field("Name", textInput("name", { value: suggestion })), {
    action: "Add class",
    async submit(values) {
      const [queue, force] = [await get(queuePath(queueName)), "force" in values];
      name = values.name.trim();
      refuseLookalike(name, queue.classes, force);
      return (
        (await mayChangeAll([queue], "class")) && post(queuePath(queueName, "/classes"), { name, force })
      );
    },
    done: (status) => done(status, name),
  });
}

export function deleteQueue(queue) {
  const warning = h(
    "p",
    "This deletes ",
    quoted(queue.name),
    ` and its ${counted(queue.labels, "label")} for good, with any audits and certificates.`,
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
