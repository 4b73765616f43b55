// The import report: how a file was read.

import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { notice, quoted, table } from "../lib/widgets.js";

const NOUNS = { table: "row", text: "text", image: "image" };
const READ_AS = {
  number: "Number",
  date: "Date",
  category: "Category",
  words: "Words",
  text: "Text",
  vector: "Vector",
  id: "Item id",
  label: "Known labels",
  ignored: "Shown only",
  empty: "Empty",
  constant: "Always the same",
  row_number: "Row number",
  identifier: "Identifier",
};
const MOST_LISTED = 300;

export const itemCount = ({ items, kind }) => counted(items, NOUNS[kind]);

export function summary(dataset, ...tools) {
  const { columns = [], format, duplicates, labels } = dataset.report;
  const known = Object.values(labels).reduce((sum, items) => sum + items, 0);
  const facts = [
    itemCount(dataset),
    columns.length && `${count(columns.filter((column) => column.learned).length)} of ${counted(columns.length, "column")} learned from`,
    known && `${count(known)} already labelled`,
    duplicates && `${counted(duplicates, "duplicate")}, asked about once`,
    format,
  ];
  return h(
    "div.file",
    h("div.badge", icon(dataset.kind)),
    h("div", h("strong", dataset.name), h("p.soft", facts.filter(Boolean).join(" · "))),
    tools,
  );
}

export function warnings({ notes = [], skipped }) {
  const broken = skipped.slice(0, MOST_LISTED).map(({ name, reason }) => [quoted(name), reason]);
  return [
    notes.map((note) => notice("warn", note)),
    skipped.length > 0 &&
      notice(
        "warn",
        h("details", h("summary", `${counted(skipped.length, "file")} left out`), table("Files left out", { File: "", Why: "" }, broken)),
      ),
  ];
}

/** `control` gives the cell that changes how a column is used. */
export function columnTable({ columns = [] }, control) {
  if (!columns.length) return null;
  const rows = columns.slice(0, MOST_LISTED).map((column) => [
    h("strong", quoted(column.name)),
    [h("span.tag", { class: column.learned && "learned" }, READ_AS[column.read_as] ?? column.read_as), h("small", column.note)],
    column.gaps ? count(column.gaps) : "",
    ...(control ? [control(column)] : []),
  ]);
  return [
    table("Columns", { Column: "", "Read as": "", Gaps: "number wide-only", ...(control && { "Use as": "" }) }, rows),
    columns.length > MOST_LISTED && h("p.soft", `And ${counted(columns.length - MOST_LISTED, "more column")}.`),
  ];
}
