// The labels that the model doubts most. It takes training to find them, so that waits for the stop or a click.

import { get, post, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { ask, field, mistake, select } from "../lib/forms.js";
import { ownName } from "../lib/session.js";
import { button, cardHead, quoted } from "../lib/widgets.js";
import { itemGlimpse, itemView } from "../parts/item.js";
import { mayChange } from "../parts/stakes.js";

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

  async function send(suspect, route, body) {
    const about = { annotator: ownName(page.me), item: suspect.item.id, revision: suspect.revision };
    const receipt = await post(queuePath(queue.name, route), { ...about, ...body }).catch((error) => {
      throw error.code === "stale_revision"
        ? mistake("This label has changed in the meantime. Look again.")
        : error;
    });
    suspect.revision = receipt.revision;
  }

  /** Confirming a person's answer changes nothing, but confirming an imported label adds an answer. */
  const allows = ({ label, annotator }, other) =>
    (label === other && annotator !== null) || mayChange(queue.name, "correction");

  async function decide(suspect, label) {
    if (!(await allows(suspect, label))) return;
    await send(suspect, "/answers", { label, next: false });
    settle(suspect, label);
  }

  async function undo(suspect) {
    if (!(await allows(suspect, suspect.decided))) return;
    // A second answer has replaced one's own first, but only stands over somebody else's.
    if (suspect.annotator === ownName(page.me))
      await send(suspect, "/answers", { label: suspect.label, next: false });
    else await send(suspect, "/undos");
    settle(suspect, null);
  }

  /** The row stays, so that the next one does not slide under a second click. */
  function settle(suspect, label) {
    suspect.decided = label;
    draw();
    // The button that had the focus may have gone.
    if (document.activeElement === document.body)
      element
        .querySelectorAll(".suspects > li")
        [review?.items.indexOf(suspect)]?.querySelector("button")
        .focus();
    page.refresh();
  }

  async function inspect(suspect) {
    const choice = field(
      "Class",
      select(
        "label",
        queue.classes.map((name) => [name, name]),
        suspect.label,
      ),
    );
    ask("Check this label", [h("div.stage", await itemView(suspect.item)), choice], {
      action: "Save",
      submit: ({ label }) => decide(suspect, label),
    });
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
          button("Open", () => inspect(suspect), { class: "quiet small" }),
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

  function draw() {
    const about = review
      ? `The model disagrees with ${count(review.doubtful)} of ${counted(review.total, "label")} not yet reviewed.`
      : "The model can point out the labels that are most likely to be wrong.";
    update(
      element,
      cardHead(
        "Review",
        hasLabels() && button(review ? "Look again" : "Find doubtful labels", find, { class: "small" }),
      ),
      h("p.soft", about),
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
