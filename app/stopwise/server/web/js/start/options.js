// The options of an upload, as controls. A control calls `change` with a function from old options to new.

import { h } from "../lib/dom.js";
import { checkbox, field, select } from "../lib/forms.js";
import { button, notice } from "../lib/widgets.js";
import { suggested } from "../lib/wording.js";
import { chosen, fileFields, typed } from "../parts/reading.js";

const USES = [
  ["", "Automatic"],
  ["label_column", "Known labels"],
  ["suggestion_column", "A machine's answers"],
  ["confidence_column", "Its confidence"],
  ["id_column", "Item id"],
  ["text_column", "The text"],
  ["number_columns", "Numbers"],
  ["category_columns", "Categories"],
  ["ignore_columns", "Show, don't learn"],
];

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
  if (options.suggestion_column && !changed.suggestion_column) delete changed.confidence_column;
  return withoutBlanks(changed);
}

export function useControl(options, column, change) {
  const [use] = USES.find(([name]) => [options[name]].flat().includes(column)) ?? USES[0];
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

export function machineColumns(options, { report: { columns } }, change) {
  if (!columns.length) return null;
  const question = (label, use, hint) =>
    field(
      label,
      select(null, [["", "No"], ...columns.map(({ name }) => [name, name])], options[use] ?? "", {
        onchange: ({ target: { value } }) => change((now) => withUse(now, value || now[use], value && use)),
        "data-focus": use,
      }),
      hint,
    );
  return h(
    "div.fields",
    question(
      "Does a column hold a machine's answers?",
      "suggestion_column",
      "An LLM's, say. Annotators never see them, and the queue learns how far to trust them.",
    ),
    options.suggestion_column &&
      question("Does one hold its confidence?", "confidence_column", "From 0 to 1"),
  );
}

/** The columns that the options give a use. */
export const namedColumns = (options) => USES.flatMap(([name]) => options[name] ?? []);

/** The options that a report shows to have been given, for a data set that this page did not upload. */
export function optionsOf({ kind, report: { columns, labels } }) {
  const uses = {
    label: "label_column",
    suggestion: "suggestion_column",
    confidence: "confidence_column",
    ...(kind !== "image" && { id: "id_column", ignored: "ignore_columns" }),
  };
  const options = columns.reduce(
    (all, { name, read_as }) => (uses[read_as] ? withUse(all, name, uses[read_as]) : all),
    {},
  );
  return withoutBlanks({
    ...options,
    folder_labels: !options.label_column && Object.keys(labels).length > 0,
  });
}

/** A button for each setting that a refusal or a note suggests. */
export function suggestions(detail, change) {
  function apply(options, { option, value }) {
    if (USES.some(([use]) => use === option)) return withUse(options, value, option);
    return { ...options, [option]: option === "skip_rows" ? [...(options.skip_rows ?? []), value] : value };
  }
  return suggested(detail).map((setting) =>
    button(setting.label, () => change((now) => apply(now, setting)), { class: "small" }),
  );
}

export function readingOptions(options, change, open) {
  function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    change((now) =>
      withoutBlanks({
        ...now,
        ...values,
        skip_rows: values.skip_rows.split(/[\s,]+/).filter(Boolean),
        no_label: values.no_label
          .split(",")
          .map((mark) => mark.trim())
          .filter(Boolean),
      }),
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
        fileFields(options),
        field("Mark for no label yet", typed(options, "no_label", "NA, ? and the like")),
        field(
          "Features",
          chosen(options, "features", [
            ["tfidf", "Word counts (texts)"],
            ["classic", "Classic (images)"],
          ]),
        ),
      ),
      h("div.row", h("button.button", "Read the file again")),
    ),
  );
}
