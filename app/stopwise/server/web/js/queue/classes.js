// Labels by class, with adding, renaming and merging.

import { get, post, queuePath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { ask, field, mistake, select, textInput } from "../lib/forms.js";
import { button, cardHead, meter, quoted } from "../lib/widgets.js";
import { addClass, refuseLookalike } from "../parts/actions.js";
import { editInstructions } from "../parts/instructions.js";
import { labelName } from "../parts/item.js";
import { mayChangeAll } from "../parts/stakes.js";

export function classesCard(queue, { me, refresh }) {
  const counts = queue.classes.map((name) => [quoted(name), queue.class_counts[name]]);
  if (counts.length > 10) counts.sort((a, b) => b[1] - a[1]);
  if (queue.unnameable) counts.push([labelName(null), queue.unnameable]);
  const most = Math.max(1, ...counts.map(([, labels]) => labels));
  const bar = ([name, labels]) =>
    h("li", h("span", { title: name.textContent }, name), meter(labels / most), h("span", count(labels)));
  const small = { class: "quiet small" };
  return h(
    "section.card",
    cardHead(
      "Classes",
      me.role === "admin" && [
        button("Instructions", () => editInstructions(queue, refresh), small),
        counts.length > 0 && button("Rename or merge", () => merge(queue, refresh), small),
        button("Add", () => addClass(queue, "", refresh), small),
      ],
    ),
    counts.length
      ? h(
          "div.scroller",
          { tabindex: 0, role: "group", "aria-label": "Labels by class" },
          h("ul.bars", counts.map(bar)),
        )
      : h("p.soft", "Annotators add classes as they find them."),
    queue.unseen_share !== null &&
      h("p.soft", `About ${percent(queue.unseen_share)} of the items may be in classes not yet seen.`),
  );
}

function merge(queue, done) {
  const fields = [
    field(
      "Class",
      select(
        "old",
        queue.classes.map((name) => [name, name]),
      ),
    ),
    field(
      "New name",
      textInput("name", { list: "class-names" }),
      "The name of another class merges the two, with their labels. That is how to remove a class, and it cannot be undone.",
    ),
    h(
      "datalist",
      { id: "class-names" },
      queue.classes.map((value) => h("option", { value })),
    ),
  ];
  ask("Rename or merge a class", fields, {
    action: "Save",
    async submit({ old, name: typed, force }) {
      const [now, name] = [await get(queuePath(queue.name)), typed.trim()];
      if (name === old) return;
      if (!now.classes.includes(old)) throw mistake(`“${old}” has been renamed or merged in the meantime.`);
      if (!now.classes.includes(name))
        refuseLookalike(
          name,
          now.classes.filter((other) => other !== old),
          force,
        );
      else if (!queue.classes.includes(name))
        throw mistake(`“${name}” has become a class in the meantime. Open this again to merge the two.`);
      else if (!(await mayChangeAll([now], "correction"))) return;
      return post(queuePath(queue.name, "/merges"), { old, new: name, force: Boolean(force) });
    },
    done,
  });
}
