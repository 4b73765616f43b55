// Shows an item: a picture, a text or a table row.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { quoted } from "../lib/widgets.js";
import { drawPixels, pixelGrid } from "./pixels.js";

const KEPT_PICTURES = 200;
const pictures = new Map();

/** A blob address for a picture. It is fetched because an `img` cannot send the token. */
function pictureAddress(item) {
  if (!pictures.has(item.image)) {
    const address = get(item.image, { as: "file", seconds: 30 }).then(URL.createObjectURL);
    address.catch(() => pictures.delete(item.image));
    pictures.set(item.image, address);
    if (pictures.size > KEPT_PICTURES) release(pictures.keys().next().value);
  }
  return pictures.get(item.image);
}

function release(path) {
  pictures.get(path).then(URL.revokeObjectURL, () => {});
  pictures.delete(path);
}

// Another queue may take a deleted one's name, and with it the paths of its pictures.
addEventListener("hashchange", () => [...pictures.keys()].forEach(release));

/** The item in full. A picture has been loaded by then, so that nobody labels what they cannot see. */
export async function itemView(item) {
  if (item.image) {
    const image = h("img.picture", { src: await pictureAddress(item), alt: "The picture to label" });
    await image.decode();
    return h("div.item.pictured", image);
  }
  const grid = pixelGrid(item.fields);
  // A picture is shown alone, as what stands beside its pixels is usually its class.
  if (grid) return h("div.item.pictured", drawPixels(grid, 200));
  const cells = cellsOf(item);
  if (!cells.length) {
    const why = "It came as numbers alone, so look it up by this id.";
    return h("div.item", h("p.prose", bareName(item)), h("p.prose.long.soft", why));
  }
  if (item.text === null) return h("div.item", cellList(cells));
  const at = cells.findIndex(([, value]) => String(value ?? "") === item.text);
  const text = item.text
    ? h("p.prose", { dir: "auto", class: item.text.length > 400 && "long" }, item.text)
    : h("p.prose.soft", "This text is empty.");
  return h(
    "div.item",
    at > 0 && cellList(cells.slice(0, at)),
    text,
    at + 1 < cells.length && cellList(cells.slice(at + 1)),
  );
}

/** A null label says that the item cannot be named. */
export const labelName = (label) => (label === null ? h("em", "Can't name") : quoted(label));

const cellsOf = ({ columns, fields }) => columns.map((name) => [name, fields[name]]);

/** An id often names the class, so it is shown only where there is nothing else. */
const bareName = ({ id }) => `Item ${id}`;

/** The item in one line or a thumbnail, for lists. */
export function itemGlimpse(item) {
  const grid = pixelGrid(item.fields);
  let content;
  if (item.image) {
    content = h("img", { alt: "A picture" });
    pictureAddress(item).then(
      (address) => (content.src = address),
      () => {},
    );
  } else {
    content = grid ? drawPixels(grid, 40) : h("bdi", (item.text ?? rowText(item)).slice(0, 300));
  }
  return h("span.glimpse", { "data-key": `item ${item.id}` }, content);
}

const cellText = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
const isGap = (value) => value === null || value === "";

const rowText = (item) =>
  cellsOf(item)
    .filter(([, value]) => !isGap(value))
    .slice(0, 12)
    .map(([name, value]) => `${name}: ${cellText(value)}`)
    .join(" · ") || bareName(item);

function cellList(cells) {
  return h(
    "dl.cells",
    cells.map(([name, value]) => {
      const text = isGap(value) ? "–" : cellText(value);
      return h("div", { class: text.length > 60 && "long" }, h("dt", h("bdi", name)), h("dd", text));
    }),
  );
}
