// A queue's status in plain words.

import { h } from "../lib/dom.js";
import { count, counted, exact, exactPercent, money, percent } from "../lib/format.js";
import { notice } from "../lib/widgets.js";
import { isAuditing, isSearch, lossName } from "./figures.js";

export const queueLink = (name) => `#/queues/${name}`;
export const labelLink = (name) => `#/queues/${name}/label`;

const PILLS = { open: "Open", paused: "Paused", stopped: "Stopped" };
const STOPS = {
  not_worth_it: "More labels would not pay",
  budget: "The budget is spent",
  pool_exhausted: "Nothing is left to label",
  certified: "The accuracy goal is met",
  paused: "Labelling is paused",
};
const PHASES = {
  training: "The model is learning, so that it can label most items itself.",
  auditing: "A random sample is testing which of the model's labels can be trusted.",
  labelling: "People are labelling the items that the model cannot be trusted with.",
  certified: "The result is being checked.",
};
const SEARCH_STOPS = {
  not_worth_it: "More reading would not pay",
  certified: "Enough have been found",
};
const SEARCH_PHASES = {
  searching: "The likeliest items come first. A random sample will then test how many are left.",
  auditing: "A random sample of the unread items is testing how many are left.",
  labelling: "People are reading on, as the sample shows that too many may be left.",
};

function stopTitle(queue, { reason, only_you }) {
  if (only_you) return "Thank you for your work";
  return (isSearch(queue) && SEARCH_STOPS[reason]) || (STOPS[reason] ?? "The queue has stopped");
}

/** Whether it may be the sample queue, which takes a number if its name is taken. */
export const isDemo = ({ dataset, items }) => /^demo(-\d+)?$/.test(dataset) && items >= 1797;

export const statusPill = ({ status }) => h("span.pill", { class: status }, PILLS[status]);

export const isDoubleChecked = ({ settings }) => settings.answers_per_item !== 1;
export const itemsToAudit = ({ audit }) => audit.labels - audit.answered;

export function auditProgress(queue, { answered, labels }) {
  const done = isDoubleChecked(queue) ? "all their answers" : "an answer";
  return `${count(answered)} of ${counted(labels, "random item")} have ${done}.`;
}

/** Counts answers, of which an item may take several. Null where the queue cannot tell. */
export function labelsToGo(queue) {
  if (isAuditing(queue) && !isDoubleChecked(queue)) return itemsToAudit(queue);
  return queue.certification?.labels_to_go ?? queue.forecast?.labels ?? null;
}

export function progress(queue) {
  if (queue.status === "stopped") return 1;
  const [more, paid] = [labelsToGo(queue), queue.spent.labels];
  const whole = more === null ? queue.settings.budget : paid + more;
  return Math.min((whole === null ? queue.labels / queue.items : paid / whole) || 0, 0.98);
}

export function outlook(queue) {
  if (queue.stop) return stopTitle(queue, queue.stop);
  if (queue.workers.error) return "A job has failed";
  const more = labelsToGo(queue);
  const { budget } = queue.settings;
  if (isAuditing(queue)) return `Auditing: ${counted(itemsToAudit(queue), "item")} to go`;
  if (more === null && budget !== null) return `A budget of ${counted(budget, "label")}`;
  if (more === null) return `${count(queue.labels)} of ${counted(queue.items, "item")} labelled`;
  return more ? `About ${counted(more, "label")} to go` : "Close to the stop";
}

/** Writes a cost, given as an error rate, in money if the queue has prices. */
export function costWriter({ settings: { prices } }) {
  return (cost) => (prices ? money(cost * prices.error * prices.predictions) : percent(cost));
}

/** A title and a sentence on whether to go on, and why. */
export function verdict(queue, stop = queue.stop) {
  if (stop) return { title: stopTitle(queue, stop), detail: whyStopped(queue, stop) };
  if (isAuditing(queue))
    return { title: "The model is being audited", detail: auditProgress(queue, queue.audit) };
  if (queue.certification) {
    const { phase } = queue.certification;
    return { title: "Keep labelling", detail: (isSearch(queue) && SEARCH_PHASES[phase]) || PHASES[phase] };
  }
  const { forecast } = queue;
  if (!queue.labels) return { title: "Ready to label", detail: "The forecast sharpens with every answer." };
  if (!forecast) return { title: "Keep labelling", detail: "There is no forecast of the stop yet." };
  if (!forecast.labels) return { title: "Keep labelling", detail: "The stop is likely to come soon." };
  return {
    title: "Keep labelling",
    detail: `The stop is expected after about ${counted(forecast.labels, "more label")}.`,
  };
}

function whyStopped(queue, { reason, gain, detail, only_you }) {
  const { goal, prices } = queue.settings;
  if (only_you) return "This queue needs no more answers from you.";
  switch (reason) {
    case "not_worth_it": {
      if (isSearch(queue))
        return `Another find is expected to take more than ${exact(goal.miss_cost)} labels, which is what one is worth.`;
      // The gain was estimated before any audit, and the charts follow the audit.
      if (!gain || queue.audit || gain.expected >= gain.price)
        return "More labels are expected to cost more than they would save.";
      const refusals = Math.round(gain.refusals);
      const wasted = refusals ? `, with about ${counted(refusals, "unnameable item")} on the way,` : "";
      const next = (gain.labels === 1 ? "label" : counted(gain.labels, "label")) + wasted;
      const cost = costWriter(queue);
      const [price, saving] = [cost(gain.price), cost(Math.max(gain.expected, 0))];
      if (price === saving)
        return `The next ${next} would cost slightly more than the mistakes that would be prevented.`;
      return prices
        ? `The next ${next} would cost ${price}, and should save only ${saving} in mistakes.`
        : `To pay, the next ${next} would have to cut the ${lossName(queue)} by ${price}. Only ${saving} is expected.`;
    }
    case "budget":
      return `The queue has used ${counted(queue.spent.labels, "label")}, which is all that its budget allows.`;
    case "certified": {
      const promise = isSearch(queue)
        ? `at least ${exactPercent(goal.recall)} of the items of the class “${goal.class}” are found`
        : `at most ${exactPercent(goal.max_error)} of the labels are wrong`;
      return `With ${exactPercent(goal.confidence)} confidence, ${promise}.`;
    }
    case "paused":
      return "An admin has paused this queue.";
    case "pool_exhausted":
      return "Every item has been labelled or skipped.";
    default:
      return detail;
  }
}

export function unseenNotice(queue, stop = queue.stop) {
  const names =
    stop && stop.reason !== "paused" && !stop.only_you && !isSearch(queue) ? stop.unseen_classes : [];
  if (!names.length) return null;
  const listed = names.slice(0, 8).map((name, index) => [index ? ", " : "", h("bdi", name)]);
  const rest = names.length > 8 ? ` and ${count(names.length - 8)} more` : "";
  return notice(
    "warn",
    "The model never predicts these classes, as no label has shown them: ",
    listed,
    rest,
    ".",
  );
}

export function workerNotice({ alive, error }) {
  if (!alive) {
    return notice(
      "warn",
      "No worker is running. Answers are still stored, but models and estimates stand still.",
    );
  }
  return error && notice("bad", "A job failed, and will be tried again: ", error);
}
