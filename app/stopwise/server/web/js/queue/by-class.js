// How well the model serves each class, and an audit's confusion matrix.

import { h } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { cardHead, nameCell, quoted, table } from "../lib/widgets.js";
import { estimateCell, isSearch } from "../parts/figures.js";

/** With more classes, a matrix is mostly empty and too wide to read. */
const MOST_IN_MATRIX = 12;
const MOST_PAIRS = 20;

export function byClassCard(queue) {
  if (isSearch(queue) || !queue.trained_on || !queue.per_class.length) return null;
  const isLong = queue.per_class.length > MOST_IN_MATRIX;
  const listed = isLong ? queue.per_class.toSorted((a, b) => a.recall.mean - b.recall.mean) : queue.per_class;
  const rows = listed.map(({ name, share, recall, precision }) => [
    nameCell(name),
    estimateCell(share),
    estimateCell(recall),
    precision.mean || precision.high < 1 ? estimateCell(precision) : ["–", h("small", "Never predicted")],
  ]);
  const columns = { Class: "", Share: "number", Recall: "number", Precision: "number" };
  return h(
    "section.card",
    cardHead("The model, by class"),
    table("Figures by class", columns, rows),
    h(
      "p",
      h(
        "small",
        "On new data, with 90% ranges. Recall is how much of a class the model finds, and precision how often it is right when it names it.",
        isLong && " The lowest recall is first.",
        queue.settings.goal.kind === "model" && !queue.audit && " An audit adds a confusion matrix.",
      ),
    ),
  );
}

/** `confusion` counts an audit's rows by answer, and then by prediction. */
export function confusionMatrix(confusion, classes) {
  const pairs = Object.entries(confusion).flatMap(([answer, row]) =>
    Object.entries(row).map(([prediction, rows]) => ({ answer, prediction, rows })),
  );
  const seen = new Set(pairs.flatMap(({ answer, prediction }) => [answer, prediction]));
  const names = [...new Set([...classes, ...seen])].filter((name) => seen.has(name));
  return names.length > MOST_IN_MATRIX ? commonestMistakes(pairs) : grid(names, pairs);
}

function grid(names, pairs) {
  function cell(answer, prediction) {
    const rows = pairs.find((pair) => pair.answer === answer && pair.prediction === prediction)?.rows ?? 0;
    return h(
      "td.number",
      { class: rows ? (answer === prediction ? "stopped" : "bad") : "soft" },
      count(rows),
    );
  }
  const head = (scope, name) => h("th", { scope, class: scope === "col" && "number" }, nameCell(name));
  const row = (answer) =>
    h(
      "tr",
      head("row", answer),
      names.map((prediction) => cell(answer, prediction)),
    );
  return h(
    "div.scroller",
    { tabindex: 0, role: "group", "aria-label": "Confusion matrix" },
    h(
      "table.matrix",
      h("caption", "People's answers down the side, the model's across the top"),
      h(
        "thead",
        h(
          "tr",
          h("td"),
          names.map((name) => head("col", name)),
        ),
      ),
      h("tbody", names.map(row)),
    ),
  );
}

function commonestMistakes(pairs) {
  const mistakes = pairs
    .filter(({ answer, prediction }) => answer !== prediction)
    .sort((a, b) => b.rows - a.rows);
  if (!mistakes.length) return null;
  const rows = mistakes
    .slice(0, MOST_PAIRS)
    .map(({ answer, prediction, rows }) => [quoted(answer), quoted(prediction), count(rows)]);
  return [
    table("Commonest mistakes", { "People said": "", "The model said": "", Items: "number" }, rows),
    mistakes.length > MOST_PAIRS &&
      h("small", `The report has ${counted(mistakes.length - MOST_PAIRS, "more pair")}.`),
  ];
}
