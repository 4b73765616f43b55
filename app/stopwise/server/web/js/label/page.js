// The label page: one item, its classes, and the keys.

import { get, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { live } from "../lib/live.js";
import { ownName } from "../lib/session.js";
import { meter } from "../lib/widgets.js";
import { addClass } from "../parts/actions.js";
import { isAuditing } from "../parts/figures.js";
import { descriptionsOf, hasInstructions, showInstructions } from "../parts/instructions.js";
import { labelName } from "../parts/item.js";
import { mayChangeAll, standing } from "../parts/stakes.js";
import { outlook, progress } from "../parts/status.js";
import { classPicker } from "./choices.js";
import { wordsFromDigits } from "./digits.js";
import { historyPanel } from "./history.js";
import { Loop } from "./loop.js";
import { insist } from "./outbox.js";
import { watchPresence } from "./presence.js";
import { restScreen, stopScreen, waitScreen } from "./screens.js";

/** How far each key scrolls a long item, in heights of its box. */
const SCROLLS = { ArrowDown: 0.2, ArrowUp: -0.2, PageDown: 0.9, PageUp: -0.9, " ": 0.9 };

export function labelPage(page) {
  const { me, name, root, signal } = page;
  const loop = new Loop(page, ownName(me), { changed: draw, allows });
  const history = historyPanel(loop, me);
  const picker = classPicker({ choose, propose });
  const takesAsWord = wordsFromDigits(loop, picker);
  const [head, caption, tools, pause] = [h("div.label-head"), h("div.caption"), h("div.tools"), h("div")];
  const stage = h("div.stage", {
    tabindex: 0,
    role: "group",
    "aria-label": "The item",
    "aria-live": "polite",
  });
  const work = h("div.work", { hidden: true }, caption, stage, h("div.answering", picker.element, tools));
  const desk = h("section.card.desk", work, pause);
  root.append(head, h("div.labelling", desk, history.element));

  let queue = null;
  let chosen;
  const look = () => get(queuePath(name), { seconds: 30 });
  const mayAdd = () => me.role === "admin" || queue.settings.open_classes;

  function adopt(status) {
    const isFirst = !queue;
    queue = status;
    if (isFirst) begin();
    draw();
  }

  function begin() {
    loop.start();
    watchPresence(loop, queue.settings.lease_seconds, signal);
  }

  /** Asks first if a new label, or with none an undo, would supersede a guarantee. */
  async function allows(entry, label) {
    const isNew = entry.kind === "query";
    // An audit's own answers only update its result.
    if (isNew) entry.isAudited = isAuditing(queue);
    if (isNew ? !standing(queue)?.isFinished : entry.isAudited || entry.label === label) return true;
    return mayChangeAll([await insist(look, page)], isNew ? "answer" : "correction");
  }

  function choose(label) {
    if (!loop.canAnswer) return;
    chosen = label;
    loop.answer(label);
  }

  function propose(suggestion = picker.typed()) {
    if (!loop.canAnswer || !mayAdd()) return;
    const { shown } = loop;
    addClass(queue, suggestion, (status, added) => {
      picker.rearrange();
      adopt(status);
      if (loop.shown === shown) picker.pick(added);
    });
  }

  function reopened(status) {
    adopt(status);
    loop.refresh();
  }

  function draw() {
    const { shown, view, busy } = loop;
    const isCorrection = shown.kind === "correction";
    if (!busy) chosen = isCorrection ? shown.label : undefined;
    update(
      head,
      heading(
        shown.kind === "stop" ? { ...queue, labels: shown.labels, found: shown.found, stop: shown } : queue,
      ),
    );
    work.hidden = !view;
    work.ariaBusy = busy;
    if (view && stage.firstChild !== view) {
      stage.replaceChildren(view);
      stage.scrollTop = 0;
      stage.dataset.item = shown.item.id;
      if (isCorrection) desk.scrollIntoView({ block: "nearest" });
    }
    // An item's id is not shown, because the path of a picture often names its class.
    update(
      caption,
      isCorrection
        ? h(
            "p.correcting",
            "You answered ",
            h("strong", labelName(shown.label)),
            ". Pick a class to change that.",
          )
        : queue.settings.instructions &&
            h("p.clip.soft", { dir: "auto" }, queue.settings.instructions.trim().split("\n")[0]),
    );
    picker.draw({
      classes: queue.classes,
      descriptions: descriptionsOf(queue),
      marked: chosen,
      ready: loop.canAnswer,
      mayAdd: mayAdd(),
      isOpen: queue.settings.open_classes,
    });
    update(
      tools,
      tool("undo", "Undo", "←", () => loop.undo(), !loop.canUndo),
      tool("skip", isCorrection ? "Keep" : "Skip", "→", () => loop.skip()),
      tool("question", "Can't name", "?", () => choose(null)),
      mayAdd() && tool("plus", "New class", "+", () => propose()),
    );
    update(pause, !view && screen(shown));
    history.draw();
  }

  function screen({ kind }) {
    if (kind === "rest") return restScreen(() => loop.refresh());
    return kind === "stop" ? stopScreen(queue, loop, me, reopened) : waitScreen(queue, loop);
  }

  function onKey(event) {
    if (!queue || event.isComposing || document.querySelector("dialog[open]")) return;
    const isCommand = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const commands = isCommand
      ? { z: () => loop.undo() }
      : {
          ArrowLeft: () => loop.undo(),
          ArrowRight: () => loop.skip(),
          Escape: () => loop.shown.kind === "correction" && loop.skip(),
          "?": () => choose(null),
          "+": () => propose(),
          Enter: loop.shown.kind === "rest" && !isControl(event.target) && (() => loop.refresh()),
        };
    const command =
      event.key === "F1"
        ? hasInstructions(queue) && (() => showInstructions(queue))
        : !picker.typed() && commands[event.key];
    if (event.repeat && (command || /^(\d|Enter)$/.test(event.key))) {
      // A key that is held down must not answer item after item.
      event.preventDefault();
    } else if (command) {
      event.preventDefault();
      command();
    } else if (!isCommand && loop.view) {
      if (takesAsWord(event) || picker.press(event)) event.preventDefault();
      else if (event.key in SCROLLS && !isControl(event.target) && !picker.typed()) scroll(event);
      else if (picker.wants(event.key)) picker.reveal();
    }
  }

  function scroll(event) {
    event.preventDefault();
    stage.scrollBy(0, SCROLLS[event.key] * (event.shiftKey ? -1 : 1) * stage.clientHeight);
  }

  /** A button that kept the focus would be pressed again by the Space that is meant to scroll. */
  function onClick({ target }) {
    if (target.closest(".choice, .label-head button, .tools button, .history button"))
      root.parentElement.focus({ preventScroll: true });
  }

  document.addEventListener("keydown", onKey, { signal });
  root.addEventListener("click", onClick, { capture: true });
  live(page, 2, async () => adopt(await look()));
}

const isControl = (element) => Boolean(element.closest("button, a"));

const tool = (symbol, label, key, onclick, disabled) =>
  h(
    "button.button.quiet",
    { type: "button", onclick, disabled },
    icon(symbol),
    label,
    h("kbd", { "aria-hidden": "true" }, key),
  );

function heading(queue) {
  const found = queue.found !== null && `, ${count(queue.found)} found`;
  return [
    h("h1.unseen", `Label ${queue.name}`),
    h(
      "div",
      h("p.clip", h("strong", counted(queue.labels, "label"), found), h("span.soft", ` · ${outlook(queue)}`)),
      hasInstructions(queue) && tool("book", "Instructions", "F1", () => showInstructions(queue)),
    ),
    meter(progress(queue), queue.status),
  ];
}
