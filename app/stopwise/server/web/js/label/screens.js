// What the label page shows in place of an item: a wait, or the stop.

import { h } from "../lib/dom.js";
import { count, money, percent } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { blank, button, figure, link } from "../lib/widgets.js";
import { downloadLabels, reopenButton } from "../parts/actions.js";
import { queueLink, unseenNotice, verdict } from "../parts/status.js";

export const waitScreen = (wait) =>
  h(
    "div.blank.waiting",
    { role: "status" },
    h("div.spinner"),
    h("p", wait.detail ?? "Finding the next item…"),
  );

export function stopScreen(queue, stop, me, changed) {
  const { title, detail } = verdict(queue, stop);
  const isPaused = stop.reason === "paused";
  const figures = h(
    "dl.figures",
    figure("Labels", count(stop.labels)),
    stop.reason !== "certified" && figure("Expected error", percent(stop.expected_error.mean)),
    me.role === "admin" && stop.spent.money !== null && figure("Spent", money(stop.spent.money)),
  );
  const forAdmin = () =>
    h(
      "div.row",
      !isPaused &&
        button([icon("download"), "Download the labels"], () => downloadLabels(queue), { class: "primary" }),
      link("Open the dashboard", queueLink(queue.name)),
      reopenButton(queue, stop.reason, changed),
    );
  const forAnnotator = isPaused
    ? "This page goes on by itself when the queue is resumed."
    : "Thank you: your answers are stored, and you can close this page. If the queue reopens, it goes on by itself.";
  return h(
    "div.stop",
    { class: isPaused ? "paused" : "stopped", role: "status" },
    blank(
      isPaused ? "pause" : "check",
      title,
      h("p", detail),
      figures,
      unseenNotice(stop),
      me.role === "admin" ? forAdmin() : h("p", forAnnotator),
    ),
  );
}
