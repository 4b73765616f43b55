// What an admin can do to a queue, from its dashboard or its stop screen.

import { get, post, queuePath, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { ask, checkbox, field, mistake, textInput } from "../lib/forms.js";
import { quoted } from "../lib/widgets.js";
import { mayChangeAll } from "./stakes.js";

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
