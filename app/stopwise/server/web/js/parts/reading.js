// The fields that settle how a file is laid out and spelt, for a first file and for later ones.

import { field, select, textInput } from "../lib/forms.js";

const SEPARATORS = ["comma", "semicolon", "tab", "pipe", "space", "none"];

export const typed = (options, name, placeholder) =>
  textInput(name, { required: false, placeholder, value: [options[name] ?? []].flat().join(", ") });

export const chosen = (options, name, choices) =>
  select(name, [["", "Automatic"], ...choices], options[name]);

export const fileFields = (options) => [
  field("Header row", typed(options, "header_row", "Automatic; 0 for none")),
  field("Rows to skip", typed(options, "skip_rows", "None")),
  field("Sheet", typed(options, "sheet", "Automatic")),
  field(
    "Separator",
    chosen(
      options,
      "separator",
      SEPARATORS.map((name) => [name, name]),
    ),
  ),
  field(
    "Decimal mark",
    chosen(options, "decimal", [
      ["point", "Point: 1,234.5"],
      ["comma", "Comma: 1.234,5"],
    ]),
  ),
  field(
    "Dates",
    chosen(options, "date_order", [
      ["day_first", "Day first"],
      ["month_first", "Month first"],
    ]),
  ),
  field("Encoding, if not UTF-8", typed(options, "encoding", "Automatic")),
];
