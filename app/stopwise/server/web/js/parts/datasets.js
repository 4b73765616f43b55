// A data set in plain words.

import { datasetPath, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, duration, percent } from "../lib/format.js";
import { ask } from "../lib/forms.js";

const NOUNS = { table: "row", text: "text", image: "image" };
const STAGES = { downloading: "Downloading a model, this once", preparing: "Preparing" };

/** The API calls any table with a column of prose a text data set. */
export function kindOf({ kind, report }) {
  const isTable =
    kind === "text" && report?.columns.some(({ learned, read_as }) => learned && read_as !== "text");
  return isTable ? "table" : kind;
}

/** Of a data set or a queue. A queue's status cannot tell texts from a table with notes. */
export const itemCount = (data) =>
  counted(data.items, data.kind === "text" && !data.report ? "item" : NOUNS[kindOf(data)]);

export function preparing({ notice, progress }) {
  if (notice) return notice.detail;
  if (!progress) return "Reading. The first texts or images also download a model, which can take minutes.";
  const left = progress.seconds_left ? `, about ${duration(progress.seconds_left)} left` : "";
  return `${STAGES[progress.stage]}: ${percent(progress.done)}${left}.`;
}

export const deleteDataset = ({ name }, done) =>
  ask(
    "Delete this data set?",
    h("p", `This deletes ${name} for good. It is refused while a queue uses it.`),
    {
      action: "Delete",
      tone: "danger",
      submit: () => remove(datasetPath(name)).then(done),
    },
  );
