// What a queue gives back, and the facts about how it runs.

import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { checkbox } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { button, cardHead } from "../lib/widgets.js";
import { deleteQueue, download, downloadLabels, withColumns } from "../parts/actions.js";
import { isSearch } from "../parts/figures.js";
import { addItems } from "./additions.js";

const FORMATS = { csv: "CSV", xlsx: "Excel", parquet: "Parquet", jsonl: "JSON Lines" };
const ABOUT_LABELS =
  "A label for every item: a person's, or else an imported one or the model's. The source column says which.";
const ABOUT_SEARCH =
  "Every item, with people's labels. The unread ones have a rank, and their chance of being a find.";

export function downloadsCard(queue) {
  const get = (label, action) => button([icon("download"), label], action, { class: "small" });
  return h(
    "section.card.stack.tight",
    cardHead("Downloads"),
    h("p.soft", isSearch(queue) ? ABOUT_SEARCH : ABOUT_LABELS),
    h(
      "div.row",
      Object.entries(FORMATS).map(([format, label]) => get(label, () => downloadLabels(queue, format))),
    ),
    queue.kind !== "image" &&
      checkbox(null, "Include the data set's own columns", {
        checked: withColumns.has(queue.name),
        onchange: ({ target }) => withColumns[target.checked ? "add" : "delete"](queue.name),
      }),
    h("hr"),
    h(
      "div.row.apart",
      h("p.soft", "To label new data, give the model to ", h("code", "stopwise predict"), "."),
      get("Model", () => download(queue, "/model")),
    ),
  );
}

function workerPill({ alive, error }) {
  if (!alive) return h("span.pill.failing", "No worker");
  return error ? h("span.pill.failing", "Job failed") : h("span.pill.stopped", "Running");
}

export function healthCard(queue, { me, refresh }) {
  const { learner, sampling, stopping } = queue.settings;
  const waiting = queue.awaiting_others ? `, ${count(queue.awaiting_others)} waiting for more answers` : "";
  const facts = {
    Model: `Trained on ${counted(queue.trained_on, "label")}, ${queue.lag ? `${count(queue.lag)} behind` : "up to date"}`,
    Items: `${count(queue.leased)} being labelled, ${count(queue.skipped)} skipped${waiting}`,
    Methods: `Learner ${learner}, sampling ${sampling}, stopping ${stopping}`,
    "Data set": queue.dataset,
  };
  return h(
    "section.card.stack.tight",
    cardHead("Worker and data", workerPill(queue.workers)),
    h(
      "dl.facts",
      Object.entries(facts).map(([name, value]) => [h("dt", name), h("dd", value)]),
    ),
    me.role === "admin" &&
      h(
        "div.row",
        button([icon("upload"), "Add items"], () => addItems(queue, refresh), { class: "small" }),
        button([icon("trash"), "Delete this queue"], () => deleteQueue(queue), { class: "small" }),
      ),
  );
}
