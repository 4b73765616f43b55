// An admin's word on an item that has answers already, in Review and in Disagreements.

import { post, queuePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ask, field, mistake, select } from "../lib/forms.js";
import { ownName } from "../lib/session.js";
import { itemView } from "../parts/item.js";

/** Sends an answer or an undo for a listed item, and moves its `revision` on. */
export async function send(page, listed, route, body) {
  const about = { annotator: ownName(page.me), item: listed.item.id, revision: listed.revision };
  const receipt = await post(queuePath(page.name, route), { ...about, ...body }).catch((error) => {
    throw error.code === "stale_revision"
      ? mistake("This label has changed in the meantime. Look again.")
      : error;
  });
  listed.revision = receipt.revision;
}

/** A null label says that the item cannot be named. */
export const answer = (page, listed, label, { settles = true } = {}) =>
  send(page, listed, "/answers", { label, unnameable: label === null, settles, next: false });

/** Shows the item in full, with every class to choose from. */
export async function inspect({ item, label }, classes, decide) {
  const choices = classes.map((name) => [name, name]);
  const content = [
    h("div.stage", { tabindex: 0, role: "group", "aria-label": "The item" }, await itemView(item)),
    field("Class", select("label", choices, label)),
  ];
  ask("Check this label", content, { action: "Save", submit: (values) => decide(values.label) });
}

/** The button that had the focus may have gone when its row was decided. */
export function refocus(list, index) {
  if (document.activeElement === document.body)
    list.querySelectorAll(".suspects > li")[index]?.querySelector("button").focus();
}
