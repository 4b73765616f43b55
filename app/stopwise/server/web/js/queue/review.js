// The labels that the model doubts most. It takes training to find them, so that waits for the stop or a click.

import { get, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { ownName } from "../lib/session.js";
import { button, cardHead, quoted } from "../lib/widgets.js";
import { itemGlimpse } from "../parts/item.js";
import { mayChange } from "../parts/stakes.js";
import { answer, inspect, refocus, send } from "./verdicts.js";

const LISTED = 6;

export function reviewPanel(page) {
  const element = h("section.card");
  let queue = null;
  let review = null;
  const hasLabels = () => queue.labels + queue.imported > 0;

  async function find() {
    review = await get(queuePath(queue.name, "/review"), { query: { limit: LISTED } });
    draw();
  }

  /** Confirming a person's answer changes nothing, but confirming an imported label adds an answer. */
  const allows = ({ label, annotator }, other) =>
    (label === other && annotator !== null) || mayChange(queue.name, "correction");

  async function decide(suspect, label) {
    if (!(await allows(suspect, label))) return;
    await answer(page, suspect, label);
    settle(suspect, label);
  }

  async function undo(suspect) {
    if (!(await allows(suspect, suspect.decided))) return;
    // A second answer has replaced one's own first, but only stands over somebody else's.
    if (suspect.annotator === ownName(page.me)) await answer(page, suspect, suspect.label);
    else await send(page, suspect, "/undos");
    settle(suspect, null);
  }

  /** The row stays, so that the next one does not slide under a second click. */
  function settle(suspect, label) {
    suspect.decided = label;
    draw();
    refocus(element, review?.items.indexOf(suspect));
    page.refresh();
  }

  function row(suspect) {
    const { item, label, suggested, annotator, score, decided } = suspect;
    const small = { class: "small" };
    const origin = annotator === null ? "imported" : ["by ", quoted(annotator)];
    const actions = decided
      ? [
          h("span.soft", { role: "status" }, decided === label ? "Kept" : ["Changed to ", quoted(decided)]),
          button("Undo", () => undo(suspect), small),
        ]
      : [
          button("Keep", () => decide(suspect, label), small),
          button("Change", () => decide(suspect, suggested), { ...small, title: `Change to ${suggested}` }),
          button("Open", () => inspect(suspect, queue.classes, (name) => decide(suspect, name)), {
            class: "quiet small",
          }),
        ];
    return h(
      "li",
      itemGlimpse(item),
      h(
        "div",
        h(
          "p",
          "Labelled ",
          h("span.tag", quoted(label)),
          " but may be ",
          h("span.tag.learned", quoted(suggested)),
        ),
        h("small.clip", `${percent(score)} likely to be wrong · `, origin),
      ),
      page.me.role === "admin" && h("div.row", actions),
    );
  }

  function about() {
    if (!review) return "The model can point out the labels that are most likely to be wrong.";
    if (!review.total) return "There is no label for the model to check.";
    return `The model disagrees with ${count(review.doubtful)} of ${counted(review.total, "label")} not yet reviewed.`;
  }

  function draw() {
    update(
      element,
      cardHead(
        "Review",
        hasLabels() && button(review ? "Look again" : "Find doubtful labels", find, { class: "small" }),
      ),
      h("p.soft", about()),
      review?.doubtful > 0 && h("ol.suspects", review.items.slice(0, review.doubtful).map(row)),
    );
  }

  async function load(status) {
    // The rows name classes, so they go when those change.
    const isOutdated = review && JSON.stringify(status.classes) !== JSON.stringify(queue.classes);
    if (isOutdated) review = null;
    queue = status;
    draw();
    if (!review && (isOutdated || queue.status === "stopped") && hasLabels()) await find();
  }

  return { element, load };
}
