// Audits and certificates were paid for, so whatever would supersede one asks first.

import { get, queuePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, money } from "../lib/format.js";
import { agrees } from "../lib/forms.js";
import { labelPrice } from "./prices.js";
import { isDoubleChecked } from "./status.js";

/** The guarantee that a queue has or is earning, with the labels that it took. Null if there is none. */
export function standing({ audit, certification, labels }) {
  if (audit) return { kind: "audit", labels: audit.answered, isFinished: audit.answered === audit.labels };
  if (!certification || ["training", "searching"].includes(certification.phase)) return null;
  return { kind: "certificate", labels, isFinished: certification.phase === "certified" };
}

/** For each kind of change, whether it ends a guarantee. A certificate that is under way takes labels in. */
const ENDS = {
  answer: ({ isFinished }) => isFinished,
  correction: ({ kind, isFinished }) => kind === "audit" || isFinished,
  class: () => true,
  items: () => true,
  people: () => true,
  machines: ({ kind }) => kind === "audit",
  goal: ({ isFinished }) => isFinished,
  reopening: ({ kind, isFinished }) => kind === "audit" && isFinished,
};

function warning(queue, change) {
  const stake = standing(queue);
  if (!stake || !ENDS[change](stake, queue)) return null;
  const { kind, labels, isFinished } = stake;
  const price = labelPrice(queue);
  const cause = change === "reopening" ? "If the queue goes on, its next label" : "This";
  const unit = isDoubleChecked(queue) ? "double-checked label" : "label";
  const took = counted(labels, unit) + (price ? `, or ${money(labels * price)} at today's price` : "");
  const cost =
    kind === "certificate" && ["answer", "correction", "goal"].includes(change)
      ? "A new one follows, at once or after some more labels."
      : `It took ${took}${isFinished ? "" : ", so far"}. A new one may take as many again.`;
  const loss = isFinished
    ? `supersedes the ${kind} of ${queue.name}`
    : `ends the audit under way in ${queue.name}`;
  return h("p", `${cause} ${loss}. ${cost}`);
}

/** Whether to go on with a change, one of `ENDS`, to the queues with these statuses. */
export async function mayChangeAll(queues, change) {
  const warnings = queues.map((queue) => warning(queue, change)).filter(Boolean);
  if (!warnings.length) return true;
  const kept = h("p.soft", "Labels and finished results are kept.");
  return agrees("Give up a guarantee?", [warnings, kept], "Go ahead");
}

/** The status is read anew, as a dialog may have been open for long. */
export const mayChange = async (name, change) => mayChangeAll([await get(queuePath(name))], change);
