// What the label page shows in place of an item: a wait, a rest or the stop.

import { h } from "../lib/dom.js";
import { count, duration, money } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { blank, button, figure, link, notice } from "../lib/widgets.js";
import { downloadLabels } from "../parts/actions.js";
import { qualityFigures } from "../parts/figures.js";
import { reopenButton } from "../parts/settings.js";
import { queueLink, unseenNotice, verdict } from "../parts/status.js";

const LEARNING = [
  "The model is catching up",
  "It learns from the latest answers before it picks the next item.",
];

function whyWait({ settings }, { reason }) {
  switch (reason) {
    case "items_held":
      return [
        "Others hold the last items",
        `One comes free if it is skipped, or within ${duration(settings.lease_seconds)} if its holder has gone.`,
      ];
    case "needs_others":
      return [
        "The rest needs other people",
        "You have answered all that is open, and each item takes more than one person. An admin can invite more.",
      ];
    case "needs_people":
      return [
        "People must answer first",
        "This name is a machine's, and its answers are judged against theirs.",
      ];
    case "no_worker":
      return ["Nothing is picking items", "No worker is running. This lasts until an admin starts one."];
    case "job_failed":
      return ["Picking items has failed", "It is being tried again. An admin can see why on the dashboard."];
    default:
      return LEARNING;
  }
}

const receipt = ({ lost }) =>
  lost
    ? notice(
        "warn",
        `${count(lost)} of your answers ${lost === 1 ? "was" : "were"} not stored. You can close this page.`,
      )
    : h("p", "Your answers are stored, and you can close this page.");

export function waitScreen(queue, loop) {
  const spinner = h("div.spinner");
  if (!loop.shown.reason)
    return h("div.blank.waiting", spinner, h("p", { role: "status" }, "Finding the next item…"));
  const [title, detail] = whyWait(queue, loop.shown);
  const seconds = Math.max(Math.round((Date.now() - loop.since) / 1000), 1);
  return h(
    "div.blank.waiting",
    spinner,
    h("h1", { "aria-live": "polite" }, title),
    h("p", detail, ` You have waited ${seconds < 10 ? `${seconds} s` : duration(seconds)}.`),
    receipt(loop),
  );
}

export const restScreen = (goOn) =>
  h(
    "div.paused",
    { role: "status" },
    blank(
      "pause",
      "Are you still there?",
      h("p", "Your item was given back, so that nobody waits for it."),
      button(["Go on", h("kbd", { "aria-hidden": "true" }, "↵")], goOn, { class: "primary" }),
    ),
  );

export function stopScreen(queue, loop, me, changed) {
  const stop = loop.shown;
  const { title, detail } = verdict(queue, stop);
  const isPaused = stop.reason === "paused";
  const figures = h(
    "dl.figures",
    figure("Labels", count(stop.labels)),
    qualityFigures({ ...queue, ...stop, stop }, { isBrief: true }),
    me.role === "admin" && stop.spent.money !== null && figure("Spent", money(stop.spent.money)),
  );
  const forAdmin = () =>
    h(
      "div.row",
      !isPaused &&
        !stop.only_you &&
        button([icon("download"), "Download the labels"], () => downloadLabels(queue), { class: "primary" }),
      link("Open the dashboard", queueLink(queue.name)),
      !stop.only_you && reopenButton(queue, stop.reason, changed),
    );
  const forAnnotator = `If the queue ${isPaused ? "is resumed" : "reopens"}, this page goes on by itself.`;
  return h(
    "div.stop",
    { class: isPaused ? "paused" : "stopped", role: "status" },
    blank(
      isPaused ? "pause" : "check",
      title,
      h("p", detail),
      !stop.only_you && figures,
      unseenNotice(queue, stop),
      (me.role !== "admin" || loop.lost > 0) && receipt(loop),
      me.role === "admin" ? forAdmin() : !stop.only_you && h("p", forAnnotator),
    ),
  );
}
