// The annotator's own answers, any of which can be opened and changed.

import { h, update } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { ask, field, textInput } from "../lib/forms.js";
import { chooseName } from "../lib/session.js";
import { button, cardHead, quoted } from "../lib/widgets.js";
import { itemGlimpse, labelName } from "../parts/item.js";

export function historyPanel(loop, me) {
  const [head, list, foot] = [h("div.slot"), h("ol.history"), h("div.slot")];
  // A row is made once, so that an answer does not redraw every thumbnail.
  const rows = new WeakMap();

  function rowOf(entry) {
    if (!rows.has(entry)) {
      const properties = { type: "button", title: "Change this answer", onclick: () => loop.correct(entry) };
      rows.set(
        entry,
        h("li", h("button", properties, itemGlimpse(entry.item), h("span.tag", labelName(entry.label)))),
      );
    }
    const isOpen = loop.shown.kind === "correction" && loop.shown.item.id === entry.item.id;
    return Object.assign(rows.get(entry), { ariaCurrent: isOpen ? "true" : null });
  }

  function draw() {
    update(head, cardHead("Your answers", h("span.soft.total", count(loop.total))));
    const wanted = loop.answers.map(rowOf);
    for (const row of [...list.children]) if (!wanted.includes(row)) row.remove();
    wanted.forEach(
      (row, index) => list.children[index] === row || list.insertBefore(row, list.children[index] ?? null),
    );
    const name = h("span.clip", "Labelling as ", quoted(loop.annotator));
    update(
      foot,
      !loop.total && h("p.soft", "They show here, and you can change any of them."),
      loop.total > loop.answers.length &&
        button("Show older", () => loop.loadHistory(), { class: "quiet small" }),
      me.role === "admin" && button(name, () => rename(loop.annotator), { class: "quiet small last" }),
    );
  }

  return { element: h("aside.card.side", { "aria-label": "Your answers" }, head, list, foot), draw };
}

function rename(annotator) {
  const hint = "People who share the admin token need a name each, or they are given the same items.";
  ask("Label under another name", field("Name", textInput("name", { value: annotator }), hint), {
    action: "Save",
    submit({ name }) {
      chooseName(name.trim());
      location.reload();
    },
  });
}
