// How good a queue's result is, in the terms of its goal.

import { h } from "../lib/dom.js";
import { count, exactPercent, percent } from "../lib/format.js";
import { figure } from "../lib/widgets.js";

export const isSearch = ({ settings }) => settings.goal.kind === "find";
export const isAuditing = ({ audit }) => Boolean(audit) && audit.answered < audit.labels;
const isMacroF1 = ({ settings }) => settings.goal.metric === "macro_f1";

export const range = ({ low, high }, write = percent) => `${write(low)} to ${write(high)}`;

/** For a table's cell. The range is rounded outwards, to whole percentages. */
export const estimateCell = ({ mean, low, high }) => [
  percent(mean),
  h("small", `${Math.floor(100 * low + 1e-9)} to ${Math.ceil(100 * high - 1e-9) || 0}%`),
];

/** What `expected_error` measures, unless the queue is a search. */
export function lossName(queue) {
  if (isMacroF1(queue)) return "macro-F1 loss";
  return queue.settings.mistake_weights ? "weighted error" : "error";
}

/** The main figures. A model's own error says little of a labelled data set, and a search has none. */
export function qualityFigures(queue, { isBrief } = {}) {
  const show = (label, value, note) => figure(label, value, !isBrief && note);
  return { model: ofModel, dataset: ofDataset, find: ofSearch }[queue.settings.goal.kind](queue, show);
}

function ofModel(queue, show) {
  const { mean, low, high } = queue.expected_error;
  const [name, shown] = isMacroF1(queue)
    ? ["macro-F1", { mean: 1 - mean, low: 1 - high, high: 1 - low }]
    : [lossName(queue), queue.expected_error];
  if (!queue.trained_on && !queue.labels && !queue.imported)
    return show(`Expected ${name}`, "–", "No labels yet");
  const source = queue.audit && !isAuditing(queue) && queue.fresh ? "Audited" : "Expected";
  return show(`${source} ${name}`, percent(shown.mean), `90% range: ${range(shown)}`);
}

const isCertified = ({ stop, certification }) =>
  stop?.reason === "certified" || certification?.phase === "certified";

function ofDataset(queue, show) {
  const { confidence, max_error } = queue.settings.goal;
  const accuracy = exactPercent(1 - max_error);
  return isCertified(queue)
    ? show("Certified accuracy", accuracy, `with ${exactPercent(confidence)} confidence`)
    : show("Accuracy goal", accuracy, "Not certified yet");
}

function ofSearch({ found, remaining, labels, imported, settings: { goal } }, show) {
  return [
    show("Found", count(found), ["of the class “", goal.class, "”"]),
    labels || imported
      ? show("Expected to remain", count(remaining.mean), `90% range: ${range(remaining, count)}`)
      : show("Expected to remain", "–", "No labels yet"),
  ];
}
