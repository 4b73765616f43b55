// The labels that the model doubts most. It takes training to find them, so that waits for the stop or a click.

import { get, post, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { ask, field, select } from "../lib/forms.js";
import { ownName } from "../lib/session.js";
import { button, cardHead, quoted } from "../lib/widgets.js";
import { itemGlimpse, itemView } from "../parts/item.js";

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

  async function decide(suspect, label) {
    const answer = {
      annotator: ownName(page.me),
      item: suspect.item.id,
      revision: suspect.revision,
      label,
      next: false,
    };
    await post(queuePath(queue.name, "/answers"), answer);
    // The row stays, so that the next one does not slide under a second click.
    suspect.decided = label;
    draw();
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
      ? h("span.soft", { role: "status" }, decided === label ? "Kept" : ["Changed to ", quoted(decided)])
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
    queue = status;
    draw();
    if (!review && queue.status === "stopped" && hasLabels()) await find();
  }

  return { element, load };
}
