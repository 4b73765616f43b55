// The server speaks to programs, and names their options. This puts that in the words of the pages' controls.

import { capitalised } from "./format.js";

const CONTROLS = {
  header_row: "Header row",
  skip_rows: "Rows to skip",
  sheet: "Sheet",
  separator: "Separator",
  decimal: "Decimal mark",
  date_order: "Dates",
  encoding: "Encoding",
  no_label: "Mark for no label yet",
  features: "Features",
  folder_labels: "The folders name the class",
  label_column: "Known labels",
  suggestion_column: "A machine's answers",
  confidence_column: "Its confidence",
  id_column: "Item id",
  text_column: "The text",
  number_columns: "Numbers",
  category_columns: "Categories",
  ignore_columns: "Show, don't learn",
  classes: "A class",
};

/** For each option, the button that gives it a value. */
const BUTTONS = {
  header_row: (row) => (row === "0" ? "No row has column names" : `Column names are in row ${row}`),
  skip_rows: (rows) => `Skip ${rows.includes(",") ? "rows" : "row"} ${rows.replaceAll(",", ", ")}`,
  sheet: (name) => `Read ${name}`,
  separator: (name) => (name === "none" ? "Keep lines whole" : `Split at each ${name}`),
  decimal: (mark) => `Decimal ${mark}`,
  date_order: (order) => (order === "day_first" ? "Day first" : "Month first"),
  encoding: (name) => `Read as ${name}`,
  features: (name) => ({ tfidf: "Word counts", classic: "Classic features" })[name] ?? "Automatic features",
  label_column: (name) => `Use ${name} as known labels`,
  number_columns: (name) => `Read ${name} as numbers`,
  category_columns: (name) => `Read ${name} as categories`,
  ignore_columns: (name) => `Don't learn from ${name}`,
};

const FAULTS = [
  [/Input should be a valid integer[^.]*/g, "write a whole number"],
  [/Input should be greater than or equal to/g, "write at least"],
  [/Input should be less than or equal to/g, "write at most"],
  [/(String|List) should have at most (\d+) (\w+)[^.]*/g, "there can be at most $2 $3"],
  [/String should have at least 1 character/g, "it cannot be blank"],
];

// The name of a column or a sheet may hold anything, so it ends where the server's sentence goes on.
const SETTING = new RegExp(
  String.raw`\b(\w+_columns?|sheet)=(.+?)(?= to read such|, or \w+=|, or insist|\.$)` +
    String.raw`|\b(${Object.keys(BUTTONS).join("|")})=([\w,-]*\w)`,
  "g",
);
// The user's own words come in quotes, and stay as they are.
const OPTION = new RegExp(
  String.raw`(?<!\w)'[^']*'|“[^”]*”|\b(${Object.keys(CONTROLS)
    .filter((name) => name.includes("_"))
    .join("|")})\b` + String.raw`|(?<=[Ss]et )(encoding)\b|the (sheet) option`,
  "g",
);

const read = (match) => {
  const [option, value] = match.slice(1, 5).filter((part) => part !== undefined);
  return { option, value, label: BUTTONS[option]?.(value) };
};

/** The `option`, `value` and button's `label` of each setting that a message suggests. */
export const suggested = (detail) =>
  [...new Map([...detail.matchAll(SETTING)].map((match) => [match[0], read(match)])).values()].filter(
    ({ label }) => label,
  );

export function plainly(detail) {
  const text = detail
    .replace(
      /(?<=^|\. )([a-z_]+)(\.\w+)*: /g,
      (all, name) => `${CONTROLS[name] ?? capitalised(name.replaceAll("_", " "))}: `,
    )
    .replace(/\b([Ss])et (?=\w+=)/g, (_, first) => (first === "S" ? "Choose " : "choose "))
    .replace(SETTING, (...match) => `“${read(match).label ?? match[0]}”`)
    .replace("or else header_row", "or else set header_row")
    .replace("name it in number_columns", "use it as number_columns")
    .replace(OPTION, (all, ...groups) => {
      const name = groups.slice(0, 3).find(Boolean);
      return name ? `“${CONTROLS[name]}”` : all;
    });
  return FAULTS.reduce((words, [fault, plain]) => words.replace(fault, plain), text);
}
