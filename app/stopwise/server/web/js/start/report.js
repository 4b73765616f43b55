// The import report: how a file was read.

import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { nameCell, notice, quoted, table } from "../lib/widgets.js";
import { plainly } from "../lib/wording.js";
import { itemCount, kindOf } from "../parts/datasets.js";
import { suggestions } from "./options.js";

const READ_AS = {
  number: "Number",
  date: "Date",
  category: "Category",
  words: "Words",
  text: "Text",
  vector: "Vector",
  id: "Item id",
  label: "Known labels",
  suggestion: "A machine's answers",
  confidence: "Its confidence",
  ignored: "Shown only",
  empty: "Empty",
  constant: "Always the same",
  row_number: "Row number",
  identifier: "Identifier",
};
const MOST_LISTED = 300;

const knownCount = ({ labels }) => Object.values(labels).reduce((sum, items) => sum + items, 0);

export function summary(dataset, ...tools) {
  const { columns, format, duplicates } = dataset.report;
  const known = knownCount(dataset.report);
  const facts = [
    itemCount(dataset),
    columns.length &&
      `${count(columns.filter((column) => column.learned).length)} of ${counted(columns.length, "column")} learned from`,
    known && `${count(known)} already labelled`,
    duplicates && `${counted(duplicates, "duplicate")}, asked about once`,
    format,
  ];
  return h(
    "div.file",
    h("div.badge", icon(kindOf(dataset))),
    h("div", h("strong", dataset.name), h("p.soft", facts.filter(Boolean).join(" · "))),
    tools,
  );
}

export function warnings({ items, report }, change) {
  const { columns, notes, skipped } = report;
  const suspect = columns.find(({ name, learned }) => learned && /^(label|class|target)$/i.test(name));
  const broken = skipped.slice(0, MOST_LISTED).map(({ name, reason }) => [quoted(name), reason]);
  return [
    knownCount(report) >= items &&
      notice("warn", "Every item has a label already, so a queue would have nothing to ask."),
    suspect &&
      notice(
        "warn",
        `The model would learn from the column “${suspect.name}”. If it holds the answers, mark it as known labels.`,
      ),
    notes.map((note) => notice("warn", plainly(note), h("div.row.ways", suggestions(note, change)))),
    skipped.length > 0 &&
      notice(
        "warn",
        h(
          "details",
          h("summary", `${counted(skipped.length, "file")} left out`),
          table("Files left out", { File: "", Why: "" }, broken),
        ),
      ),
  ];
}

/** `control` gives the cell that changes how a column is used. */
export function columnTable({ columns }, control) {
  if (!columns.length) return null;
  const rows = columns
    .slice(0, MOST_LISTED)
    .map((column) => [
      nameCell(column.name),
      [
        column.read_as &&
          h("span.tag", { class: column.learned && "learned" }, READ_AS[column.read_as] ?? column.read_as),
        h("small", column.note),
      ],
      column.gaps ? count(column.gaps) : "",
      ...(control ? [control(column)] : []),
    ]);
  return [
    table(
      "Columns",
      { Column: "", "Read as": "", Gaps: "number wide-only", ...(control && { "Use as": "" }) },
      rows,
    ),
    columns.length > MOST_LISTED &&
      h("p.soft", `And ${counted(columns.length - MOST_LISTED, "more column")}.`),
  ];
}
