// The top of a queue's dashboard: its name, what to do, and the main figures.

import { h } from "../lib/dom.js";
import { count, counted, exact, money, percent, priceText } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { button, figure, link, meter } from "../lib/widgets.js";
import { downloadLabels } from "../parts/actions.js";
import { itemCount } from "../parts/datasets.js";
import { isAuditing, isSearch, qualityFigures, range } from "../parts/figures.js";
import { hasOnePrice } from "../parts/prices.js";
import { editSettings, reopenButton, setPaused, settingsTitle } from "../parts/settings.js";
import {
  isDoubleChecked,
  itemsToAudit,
  labelLink,
  labelsToGo,
  progress,
  statusPill,
  unseenNotice,
  verdict,
  workerNotice,
} from "../parts/status.js";
import { invite } from "./invitations.js";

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
        button([icon("settings"), settingsTitle(queue)], () => editSettings(queue, refresh)),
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
      h("dl.figures", qualityFigures(queue), labelsFigure(queue), toGoFigure(queue), spentFigure(queue)),
    ),
    unseenNotice(queue),
  ];
}

/** A budget counts every answer that was paid for, and an item may have several. */
function labelsFigure({ labels, imported, items, spent, settings: { budget } }) {
  const paid = spent.labels !== labels && `${count(spent.labels)} paid for`;
  const share =
    budget === null
      ? paid || (!imported && `${percent(labels / items)} of the items`)
      : `${paid || ""} of a budget of ${count(budget)}`.trim();
  const notes = [share, imported && `and ${count(imported)} imported`];
  return figure("Labels", count(labels), notes.filter(Boolean).join(", "));
}

function toGoFigure(queue) {
  const { forecast, rows, fresh } = queue;
  if (queue.status === "stopped") {
    const label = isSearch(queue) ? "Left unread" : "Left to the model";
    return figure(label, rows && fresh ? count(rows.model) : "–", "items that nobody labelled");
  }
  const more = labelsToGo(queue);
  if (more === null && isAuditing(queue))
    return figure("Items to go", count(itemsToAudit(queue)), "in the audit");
  const note = isAuditing(queue) ? auditNote(queue) : forecast && `90% range: ${range(forecast, count)}`;
  return figure("Labels to go", more === null ? "–" : count(more), note);
}

const auditNote = (queue) =>
  isDoubleChecked(queue) ? `with ${counted(itemsToAudit(queue), "item")} left to audit` : "in the audit";

function spentFigure(queue) {
  const { spent, gamma } = queue;
  const { prices } = queue.settings;
  if (prices) {
    const unit = isDoubleChecked(queue) ? "an answer" : "a label";
    const note = hasOnePrice(queue) ? `now ${priceText(prices.label)} ${unit}` : "at each annotator's price";
    return figure("Spent", money(spent.money), note);
  }
  if (gamma) return figure("Spent, as error rate", percent(spent.cost), `at gamma ${exact(gamma)}`);
  return !isSearch(queue) && figure("Spent", "–", "Labels have no price");
}
