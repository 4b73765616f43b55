// A line chart in SVG, drawn at the size of its box so that text stays sharp and readable.

import { h, update } from "./dom.js";
import { compact } from "./format.js";

const MARGIN = { top: 24, right: 14, bottom: 38, left: 46 };

/** The height of a line of [x, y] points at `x`. */
export function heightAt(points, x) {
  const after = points.findIndex(([at]) => at >= x);
  if (after <= 0) return points.at(after)[1];
  const [[x0, y0], [x1, y1]] = [points[after - 1], points[after]];
  return y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
}

/** The part of a line between two values of x. */
export const between = (points, from, to) => [
  [from, heightAt(points, from)],
  ...points.filter(([x]) => x > from && x < to),
  [to, heightAt(points, to)],
];

function ticks(most, wanted) {
  const power = 10 ** Math.floor(Math.log10(most / wanted));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => most / size <= wanted);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
}

/**
 * Gives the element and `draw(picture)`; with no picture, the chart shows `placeholder`. A picture has:
 * - `start` (the lines' first x), `width` and `height`, in the data's units
 * - `band: {low, high}`, `lines: [{points, kind}]` and `marks: [{x, y, label, kind, below}]`
 * - `xTitle`, `writeY(y)`, `summary` for screen readers, and `read(x)` for the lines of the tooltip
 */
export function chart(placeholder, signal) {
  const element = h("div.chart", { tabindex: 0, role: "img" });
  let picture = null;
  let cursor = null;

  function draw(next = picture) {
    picture = next;
    element.ariaLabel = picture?.summary ?? placeholder;
    if (!picture) update(element, h("p", placeholder));
    else if (element.clientWidth)
      update(element, render(picture, element.clientWidth, element.clientHeight, cursor));
  }

  function point(share) {
    cursor = share === null ? null : Math.min(Math.max(share, 0), 1);
    draw();
  }

  element.onpointermove = ({ clientX }) => {
    const { left, width } = element.getBoundingClientRect();
    point((clientX - left - MARGIN.left) / (width - MARGIN.left - MARGIN.right));
  };
  element.onpointerleave = element.onblur = () => point(null);
  element.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -0.025, ArrowRight: 0.025 }[key];
    if (step) point((cursor ?? 0.5) + step);
  };
  const observer = new ResizeObserver(() => draw());
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  return { element, draw };
}

/** `legend` maps each kind of line to its name. */
export function chartCard(title, plot, legend) {
  const entries = Object.entries(legend).map(([kind, name]) => h("li", h("i", { class: kind }), name));
  return h("section.card", h("div.card-head", h("h2", title), h("ul.legend", entries)), plot.element);
}

function render(picture, width, height, cursor) {
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const toX = (x) => left + ((right - left) * x) / picture.width;
  const toY = (y) => bottom - ((bottom - top) * y) / picture.height;
  const path = (points) =>
    `M${points.map(([x, y]) => `${toX(x).toFixed(1)},${toY(y).toFixed(1)}`).join("L")}`;
  const upright = (kind, x, from = top) => h("line", { class: kind, x1: x, x2: x, y1: from, y2: bottom });

  const grid = [
    ticks(picture.height, 5).map((y) => [
      h("line.grid", { x1: left, x2: right, y1: toY(y), y2: toY(y) }),
      h("text", { x: left - 8, y: toY(y) + 4, "text-anchor": "end" }, picture.writeY(y)),
    ]),
    ticks(picture.width, Math.max(3, width / 80))
      .filter(Number.isInteger)
      .map((x) => h("text", { x: toX(x), y: bottom + 17, "text-anchor": "middle" }, compact(x))),
    h("text", { x: (left + right) / 2, y: height - 3, "text-anchor": "middle" }, picture.xTitle),
  ];

  // An inner svg clips what leaves the plot.
  const box = { x: left, y: top, width: right - left, height: bottom - top + 1 };
  const plot = h(
    "svg",
    { ...box, viewBox: Object.values(box).join(" ") },
    picture.band &&
      h("path.band", { d: `${path([...picture.band.low, ...picture.band.high.toReversed()])}Z` }),
    picture.lines.map(
      ({ points, kind }) => points.length > 1 && h("path.line", { class: kind, d: path(points) }),
    ),
  );

  // The first mark is named above the plot and the second beside its point, so that their names never collide.
  const marks = picture.marks.map(({ x, y, label, kind, below }, index) => {
    const [at, level, room] = [toX(x), Math.max(toY(y), top), label.length * 3.4];
    const isBelow = below ? level < bottom - 28 : level < top + 34;
    const nameY = index === 0 ? top - 9 : level + (isBelow ? 22 : -14);
    const nameX = Math.min(Math.max(at, left + room), right - room);
    return h(
      "g.mark",
      { class: kind },
      upright("rule", at, index === 0 ? top - 4 : level),
      h("circle", { cx: at, cy: level, r: index === 0 ? 6 : 4.5 }),
      h("text", { x: nameX, y: nameY, "text-anchor": "middle" }, label),
    );
  });

  const x = cursor === null ? null : Math.max(Math.round(cursor * picture.width), picture.start);
  const side = cursor < 0.5 ? { left: `${toX(x) + 10}px` } : { right: `${width - toX(x) + 10}px` };
  return [
    h("svg", { width, height }, h("g", grid), plot, h("g", marks), x !== null && upright("cursor", toX(x))),
    x !== null &&
      h(
        "div.tip",
        { style: side },
        picture.read(x).map((line) => h("div", line)),
      ),
  ];
}
