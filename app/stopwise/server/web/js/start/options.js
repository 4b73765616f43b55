// The options of an upload, as controls. A control calls `change` with a function from old options to new.

import { h } from "../lib/dom.js";
import { checkbox, field, select, textInput } from "../lib/forms.js";
import { button, notice } from "../lib/widgets.js";

const USES = [
  ["", "Automatic"],
  ["label_column", "Known labels"],
  ["id_column", "Item id"],
  ["text_column", "The text"],
  ["number_columns", "Numbers"],
  ["category_columns", "Categories"],
  ["ignore_columns", "Show, don't learn"],
];
const AUTOMATIC = ["", "Automatic"];
const SEPARATORS = ["comma", "semicolon", "tab", "pipe", "space", "none"];
const SUGGESTION = /\b(header_row|skip_rows|separator|decimal|date_order|encoding|features)=([\w,-]*\w)/g;

const withoutBlanks = (options) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value && value.length !== 0));

/** The options with `column` put to `use` and to no other. */
function withUse(options, column, use) {
  const changed = { ...options };
  for (const [name] of USES.slice(1)) {
    const others = [options[name] ?? []].flat().filter((other) => other !== column);
    if (name.endsWith("s")) changed[name] = name === use ? [...others, column] : others;
    else changed[name] = name === use ? column : others[0];
  }
  return withoutBlanks(changed);
}

export function useControl(options, column, change) {
  const [use] = USES.find(([name]) => [options[name]].flat().includes(column)) ?? AUTOMATIC;
  return select(null, USES, use, {
    "aria-label": `Use ${column} as`,
    "data-focus": `use ${column}`,
    onchange: ({ target }) => change((now) => withUse(now, column, target.value)),
  });
}

/** Asked on its own, because a column of answers that is taken for a feature spoils the model. */
export function knownLabels(options, dataset, change) {
  const { columns, format } = dataset.report;
  const choose = (name) =>
    change((now) =>
      withUse({ ...now, folder_labels: false }, name || now.label_column, name && "label_column"),
    );
  const folders =
    (dataset.kind === "image" || format?.startsWith("text files")) &&
    checkbox(null, "The folders in the archive name each item's class", {
      checked: Boolean(options.folder_labels),
      onchange: ({ target }) =>
        change((now) => withoutBlanks({ ...now, label_column: "", folder_labels: target.checked })),
      "data-focus": "folder labels",
    });
  if (folders && (dataset.kind !== "image" || !columns.length)) return folders;
  const current = columns.find((column) => column.read_as === "label")?.name ?? "";
  const likely = !current && columns.find((column) => column.answers.length > 1);
  return [
    likely &&
      notice(
        "warn",
        h(
          "div.stack.tight",
          h(
            "p",
            `“${likely.name}” is mostly blank, with values such as “${likely.answers[0]}”. Are they answers?`,
          ),
          h(
            "div.row",
            button("Use them as known labels", () => choose(likely.name), { class: "small" }),
          ),
        ),
      ),
    folders,
    field(
      "Does a column already hold some of the answers?",
      select(null, [["", "No"], ...columns.map(({ name }) => [name, name])], current, {
        onchange: ({ target }) => choose(target.value),
        "data-focus": "known labels",
      }),
      "They train the model for free, and only rows where that column is blank are asked about.",
    ),
  ];
}

/** A button for each `option=value` that an error suggests. */
export function suggestions(detail, options, change) {
  const found = new Map([...detail.matchAll(SUGGESTION)].map(([text, name, value]) => [text, [name, value]]));
  return [...found].map(([text, [name, value]]) => {
    const merged = name === "skip_rows" ? [...(options.skip_rows ?? []), value] : value;
    return button(h("span", "Try ", h("code", text)), () => change((now) => ({ ...now, [name]: merged })), {
      class: "small",
    });
  });
}

export function readingOptions(options, change, open) {
  const typed = (name, placeholder) =>
    textInput(name, { required: false, placeholder, value: [options[name] ?? []].flat().join(", ") });
  const chosen = (name, choices) => select(name, [AUTOMATIC, ...choices], options[name]);
  function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    change((now) =>
      withoutBlanks({ ...now, ...values, skip_rows: values.skip_rows.split(/[\s,]+/).filter(Boolean) }),
    );
  }
  return h(
    "details",
    { open },
    h("summary", "Reading options"),
    h(
      "form.stack",
      { onsubmit },
      h(
        "div.fields",
        field("Header row", typed("header_row", "Automatic; 0 for none")),
        field("Rows to skip", typed("skip_rows", "None")),
        field("Sheet", typed("sheet", "Automatic")),
        field(
          "Separator",
          chosen(
            "separator",
            SEPARATORS.map((name) => [name, name]),
          ),
        ),
        field(
          "Decimal mark",
          chosen("decimal", [
            ["point", "Point: 1,234.5"],
            ["comma", "Comma: 1.234,5"],
          ]),
        ),
        field(
          "Dates",
          chosen("date_order", [
            ["day_first", "Day first"],
            ["month_first", "Month first"],
          ]),
        ),
        field("Encoding, if not UTF-8", typed("encoding", "Automatic")),
        field("Mark for no label yet", typed("no_label", "NA, ? and the like")),
        field(
          "Features",
          chosen("features", [
            ["tfidf", "Word counts (texts)"],
            ["classic", "Classic (images)"],
          ]),
        ),
      ),
      h("div.row", h("button.button", "Read the file again")),
    ),
  );
}
