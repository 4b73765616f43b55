// Shows an item: a picture, a text or a table row.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { drawPixels, isPixel, pixelGrid } from "./pixels.js";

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
  const cells = Object.entries(item.fields);
  if (item.image) {
    const image = h("img.picture", { src: await pictureAddress(item), alt: "The picture to label" });
    await image.decode();
    return h("div.item.pictured", image);
  }
  const grid = pixelGrid(item.fields);
  if (grid) {
    const others = cells.filter(([name]) => !isPixel(name));
    const folded = others.length > 0 && h("details", h("summary", "Other columns"), cellList(others));
    return h("div.item.pictured", drawPixels(grid, 200), folded);
  }
  if (item.text === null) return h("div.item", cellList(cells));
  const others = cells.filter(([, value]) => String(value ?? "") !== item.text);
  const text = item.text
    ? h("p.prose", { dir: "auto", class: item.text.length > 400 && "long" }, item.text)
    : h("p.prose.soft", "This text is empty.");
  return h("div.item", text, others.length > 0 && cellList(others));
}

/** The item in one line or a thumbnail, for lists. */
export function itemGlimpse(item) {
  const grid = pixelGrid(item.fields);
  let content;
  if (item.image) {
    content = h("img", { alt: `Item ${item.id}` });
    pictureAddress(item).then(
      (address) => (content.src = address),
      () => {},
    );
  } else {
    content = grid ? drawPixels(grid, 40) : h("bdi", (item.text ?? rowText(item.fields)).slice(0, 300));
  }
  return h("span.glimpse", { "data-key": `item ${item.id}` }, content);
}

const cellText = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
const isGap = (value) => value === null || value === "";

const rowText = (fields) =>
  Object.values(fields)
    .filter((value) => !isGap(value))
    .slice(0, 12)
    .map(cellText)
    .join(" · ");

function cellList(cells) {
  return h(
    "dl.cells",
    cells.map(([name, value]) => {
      const text = isGap(value) ? "–" : cellText(value);
      return h(
        "div",
        { class: text.length > 60 && "long" },
        h("dt", h("bdi", name)),
        h("dd", h("bdi", text)),
      );
    }),
  );
}
