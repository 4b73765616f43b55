// Where data comes from: a dropped file, a chosen one, or an earlier upload.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { button, link, toast } from "../lib/widgets.js";
import { itemCount, kindOf } from "../parts/datasets.js";

/** The whole window takes a drop, as a miss would make the browser leave the page to open the file. */
export function acceptDrops(element, read, signal) {
  function hover(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element.classList.toggle("dragging", event.type === "dragover");
    if (event.type !== "drop") return;
    const { files, items } = event.dataTransfer;
    if (files.length === 1 && !items[0].webkitGetAsEntry()?.isDirectory) read(files[0]);
    else toast("Drop one file. For a folder, zip it first.", "bad");
  }
  for (const kind of ["dragover", "dragleave", "drop"]) addEventListener(kind, hover, { signal });
}

export function pickFile(use) {
  const input = h("input", { type: "file", onchange: () => use(input.files[0]) });
  input.click();
}

export const dropZone = (read) =>
  h(
    "button.drop",
    { type: "button", "data-focus": "drop", onclick: () => pickFile(read) },
    h("span.badge", icon("upload")),
    h("strong", "Drop a file here, or choose one"),
    h("span.soft", "A table or texts as CSV, Excel, Parquet or JSON Lines, or a zip of images or texts"),
  );

export function earlierList(datasets, reuse) {
  const row = (dataset) =>
    h(
      "li",
      button(
        [
          icon(kindOf(dataset) ?? "upload"),
          h("span.name", dataset.name),
          h("span.soft", dataset.items ? itemCount(dataset) : "Preparing"),
        ],
        () => reuse(dataset),
        { class: "quiet" },
      ),
    );
  return h(
    "div.stack.tight",
    h(
      "div.row.apart",
      h("p.soft", "Or use data that is already here:"),
      link("All data sets", "#/data", { class: "quiet small" }),
    ),
    h("ul.earlier", datasets.map(row)),
  );
}
