// A table row whose columns are the pixels of a square picture: pixel_0_0, pixel_0_1, ... or pixel0, pixel1, ...

import { h } from "../lib/dom.js";

const SMALLEST_SIDE = 8;

const isPixel = (name) => /^pixel_?\d+(_\d+)?$/i.test(name);

/** The grey values in reading order, or null if the row is no picture. */
export function pixelGrid(fields) {
  const values = Object.keys(fields)
    .filter(isPixel)
    .map((name) => Number(fields[name]));
  const side = Math.sqrt(values.length);
  return side >= SMALLEST_SIDE && Number.isInteger(side) && values.every(Number.isFinite) ? values : null;
}

/** Dark ink on white, as such tables hold ink rather than light. */
export function drawPixels(values, size) {
  const side = Math.sqrt(values.length);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const image = new ImageData(side, side);
  values.forEach((value, index) => {
    const grey = 255 - (235 * (value - least)) / (most - least || 1);
    image.data.set([grey, grey, grey, 255], 4 * index);
  });
  // A white border, and a smoother enlargement than the browser's own, keep small strokes readable.
  const small = new OffscreenCanvas(side + 2, side + 2).getContext("2d", { willReadFrequently: true });
  small.fillStyle = "white";
  small.fillRect(0, 0, side + 2, side + 2);
  small.putImageData(image, 1, 1);
  const canvas = h("canvas.pixels", {
    width: size,
    height: size,
    role: "img",
    "aria-label": "A row of pixels",
  });
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  context.drawImage(small.canvas, 0, 0, size, size);
  return canvas;
}
