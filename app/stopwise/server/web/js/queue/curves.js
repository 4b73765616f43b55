// The learning curve and the total-cost curve, as pictures for the chart. Both run along labels paid for.

import { between, heightAt } from "../lib/chart.js";
import { capitalised, compact, count, counted, percent } from "../lib/format.js";
import { isAuditing, lossName } from "../parts/figures.js";
import { costWriter, labelsToGo } from "../parts/status.js";

const X_TITLE = "Labels paid for";

function errorLines(queue, forecast) {
  const now = forecast.paid;
  // Models of imported labels alone all stand at no label paid for.
  const points = forecast.curve.filter((point, at, all) => point.paid !== all[at + 1]?.paid);
  const line = (name) => points.map((point) => [point.paid, point[name]]);
  const end = Math.max(points.at(-1).paid, now, 1);
  const start = Math.min(points[0].paid, now);
  // The curve is drawn through a sample of points, so the present one is put in as the summary gives it.
  const through = (name) => [
    ...between(line(name), start, end).filter(([x]) => x < now),
    [now, queue.expected_error[name]],
    ...between(line(name), start, end).filter(([x]) => x > now),
  ];
  const [mean, low, high] = ["mean", "low", "high"].map(through);
  return { mean, low, high, now, end };
}

const split = (points, now, end) => [
  { points: between(points, points[0][0], now), kind: "past" },
  { points: between(points, now, end), kind: "ahead" },
];

export function learningCurve(queue, forecast) {
  const { mean, low, high, now, end } = errorLines(queue, forecast);
  const stop = now + (queue.forecast ? labelsToGo(queue) : 0);
  const marks = [{ x: now, y: heightAt(mean, now), label: "You are here", kind: "here" }];
  if (stop > now && stop <= end)
    marks.push({ x: stop, y: heightAt(mean, stop), label: "Expected stop", kind: "best" });
  return {
    start: mean[0][0],
    width: end,
    // The first few labels' error would flatten the part that matters.
    height:
      Math.min(1.05 * Math.max(...high.map(([, y]) => y)), Math.max(4 * heightAt(high, now), 0.16)) || 0.01,
    xTitle: X_TITLE,
    writeY: percent,
    summary: `Learning curve. The ${lossName(queue)} is ${percent(marks[0].y)} now, and ${percent(mean.at(-1)[1])} at ${counted(end, "label")}.`,
    band: { low, high },
    lines: split(mean, now, end),
    marks,
    read: (x) => [
      counted(x, "label"),
      `${capitalised(lossName(queue))} ${percent(heightAt(mean, x))}`,
      `90% range ${percent(heightAt(low, x))} to ${percent(heightAt(high, x))}`,
    ],
  };
}

/** The cost of mistakes plus the cost of labels, if each further label cost `gamma`. */
export function costCurve(queue, forecast, gamma) {
  const { mean, now, end } = errorLines(queue, forecast);
  const { prices } = queue.settings;
  const unit = prices ? prices.error * prices.predictions : 1;
  const write = (amount) => costWriter(queue)(amount / unit);
  const spent = prices ? queue.spent.money : queue.spent.cost;
  const paid = (x) => (x < now ? (spent * x) / now : spent + unit * gamma * (x - now));
  const total = mean.map(([x, error]) => [x, unit * error + paid(x)]);
  const labels = [0, now, end].map((x) => [x, paid(x)]);
  // Labels that are paid for, or that an open audit needs, cannot be saved, so the minimum is sought beyond them.
  const ahead = between(total, now + (isAuditing(queue) ? labelsToGo(queue) : 0), end);
  const [bestAt, best] = ahead.reduce((least, point) => (point[1] < least[1] ? point : least));
  const here = heightAt(total, now);
  const name = bestAt === end && best < here ? "Still falling" : "Expected minimum";
  return {
    start: mean[0][0],
    width: end,
    height: Math.max(Math.min(1.05 * Math.max(...total.map(([, y]) => y)), 3 * best), 1.15 * here) || 1,
    xTitle: X_TITLE,
    writeY: prices ? compact : percent,
    summary: `Total cost. It is ${write(here)} now. ${name}: ${write(best)} at ${counted(bestAt, "label")}.`,
    lines: [{ points: labels, kind: "aside" }, ...split(total, now, end)],
    marks: [
      { x: now, y: here, label: `You are here: ${write(here)}`, kind: "here" },
      { x: bestAt, y: best, label: `${name}: ${write(best)}`, kind: "best", below: true },
    ],
    read: (x) => [
      `${count(x)} labels`,
      `Total ${write(heightAt(total, x))}`,
      `Labels ${write(heightAt(labels, x))}`,
      `Mistakes ${write(heightAt(total, x) - heightAt(labels, x))}`,
    ],
  };
}
