// A search's curve: the finds against the labels so far, and what further labels should bring.

import { get, queuePath } from "../lib/api.js";
import { between, chart, chartCard, heightAt } from "../lib/chart.js";
import { count, counted, compact } from "../lib/format.js";
import { isSearch, range } from "../parts/figures.js";
import { labelsToGo } from "../parts/status.js";

/** The forecast runs to the end of the pool, which would squeeze the work done into a corner. */
const REACH = 2;

export function findsPanel(page) {
  const plot = chart("The finds show after the first few labels.", page.signal);
  const element = chartCard("Finds", plot, {
    past: "Found",
    ahead: "Forecast",
    band: "All that there are, 90% range",
  });
  element.hidden = true;

  async function load(queue) {
    if (!isSearch(queue)) return;
    const [finds, forecast] = await Promise.all(
      ["/finds", "/forecast"].map((route) => get(queuePath(queue.name, route))),
    );
    element.hidden = false;
    plot.draw(queue.labels ? findsCurve(queue, finds, forecast) : null);
  }

  return { element, load };
}

function findsCurve(queue, finds, { curve, paid }) {
  const { labels: now, found, remaining } = queue;
  // The queue may have moved on between the calls, and the summary's figures are those of its status.
  const steps = finds.at.filter((at) => at <= now);
  const first = Math.max(found - steps.length, 0);
  const past = [
    [0, first],
    ...steps.flatMap((at, index) => [
      [at - 1, first + index],
      [at, first + index + 1],
    ]),
    [now, found],
  ];
  // A search's forecast gives the share of all items that would still be missed.
  const [present] = curve;
  const expected = curve.map(({ labels, mean }) => [
    now + labels - present.labels,
    found + remaining.mean * (1 - mean / present.mean || 0),
  ]);
  // Labels to go count answers, of which an item may take several.
  const read = curve.map((point) => [point.paid, now + point.labels - present.labels]);
  const stop = heightAt(read, paid + (labelsToGo(queue) ?? 0));
  const end = Math.min(Math.max(REACH * now, 1.2 * stop), expected.at(-1)[0]);
  const ahead = between(expected, now, end);
  const level = (missing) => [0, end].map((x) => [x, found + missing]);
  const marks = [{ x: now, y: found, label: `You are here: ${count(found)} found`, kind: "here" }];
  if (queue.forecast && stop > now && stop <= end)
    marks.push({ x: stop, y: heightAt(ahead, stop), label: "Expected stop", kind: "best", below: true });
  return {
    start: 0,
    width: end,
    // The top of an early range would flatten the finds.
    height: Math.max(1.1 * Math.min(found + remaining.high, 3 * (found + remaining.mean)), 5),
    xTitle: "Items read",
    writeY: compact,
    summary: `Finds. ${count(found)} found in ${counted(now, "label")}, and ${range(remaining, count)} not yet found.`,
    band: { low: level(remaining.low), high: level(remaining.high) },
    lines: [
      { points: past, kind: "past" },
      { points: ahead, kind: "ahead" },
    ],
    marks,
    read: (x) => [
      `${count(x)} read`,
      x > now ? `About ${count(heightAt(ahead, x))} found` : `${count(heightAt(past, x))} found`,
    ],
  };
}
