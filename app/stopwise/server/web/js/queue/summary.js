// The top of a queue's dashboard: its name, what to do, and the main figures.

import { h } from "../lib/dom.js";
import { count, counted, exact, money, percent, priceText } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { button, figure, link, meter } from "../lib/widgets.js";
import { downloadLabels, editSettings, reopenButton, setPaused } from "../parts/actions.js";
import { itemCount } from "../parts/datasets.js";
import {
  isAuditing,
  labelLink,
  labelsToGo,
  progress,
  qualityFigure,
  statusPill,
  unseenNotice,
  verdict,
  workerNotice,
} from "../parts/status.js";
import { invite } from "./people.js";

export function heading(queue, { me, refresh }) {
  const isPaused = queue.status === "paused";
  const facts = `${itemCount(queue)} · ${counted(queue.classes.length, "class", "classes")}`;
  return h(
    "div.page-head",
    h("div.row", h("h1", queue.name), statusPill(queue), h("p.soft", facts)),
    me.role === "admin" &&
      h(
        "div.row",
        button(isPaused ? [icon("play"), "Resume"] : [icon("pause"), "Pause"], () =>
          setPaused(queue, !isPaused).then(refresh),
        ),
        button([icon("settings"), "Prices and budget"], () => editSettings(queue, refresh)),
        button([icon("invite"), "Invite"], () => invite(queue, refresh)),
        link([icon("tag"), "Label"], labelLink(queue.name), { class: !queue.stop && "primary" }),
      ),
  );
}

export function summary(queue, { me, refresh }) {
  const { title, detail } = verdict(queue);
  const nextSteps = queue.stop && [
    me.role === "admin" && reopenButton(queue, queue.stop.reason, refresh),
    queue.status === "stopped" &&
      button([icon("download"), "Download the labels"], () => downloadLabels(queue), { class: "primary" }),
  ];
  return [
    workerNotice(queue.workers),
    h(
      "section.card.summary",
      { class: queue.status },
      h(
        "div.verdict",
        h("div.badge", icon({ open: "trend", stopped: "check", paused: "pause" }[queue.status])),
        h("div", h("h2", title), h("p.soft", detail)),
        h("div.row", nextSteps),
      ),
      meter(progress(queue), queue.status),
      h("dl.figures", qualityFigure(queue), labelsFigure(queue), toGoFigure(queue), spentFigure(queue)),
    ),
    unseenNotice(queue.stop),
  ];
}

function labelsFigure({ labels, imported, items, settings: { budget } }) {
  const share =
    budget === null
      ? !imported && `${percent(labels / items)} of the items`
      : `of a budget of ${count(budget)}`;
  const notes = [share, imported && `and ${count(imported)} imported`];
  return figure("Labels", count(labels), notes.filter(Boolean).join(", "));
}

function toGoFigure(queue) {
  const { forecast, rows, fresh } = queue;
  if (queue.status === "stopped")
    return figure("Left to the model", rows && fresh ? count(rows.model) : "–", "items that nobody labelled");
  const more = labelsToGo(queue);
  const range =
    forecast && !isAuditing(queue) && `90% range: ${count(forecast.low)} to ${count(forecast.high)}`;
  return figure(
    "Labels to go",
    more === null ? "–" : count(more),
    isAuditing(queue) ? "in the audit" : range,
  );
}

function spentFigure({ spent, gamma, settings: { prices } }) {
  if (prices) return figure("Spent", money(spent.money), `now ${priceText(prices.label)} a label`);
  return gamma
    ? figure("Spent, as error rate", percent(spent.cost), `at gamma ${exact(gamma)}`)
    : figure("Spent", "–", "Labels have no price");
}
