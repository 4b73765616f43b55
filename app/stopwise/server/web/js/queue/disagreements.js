// Items on which people disagree, for an admin to settle.

import { get, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { counted, percent } from "../lib/format.js";
import { ownName } from "../lib/session.js";
import { button, cardHead, quoted } from "../lib/widgets.js";
import { itemGlimpse, labelName } from "../parts/item.js";
import { mayChange } from "../parts/stakes.js";
import { answer, inspect, refocus, send } from "./verdicts.js";

const LISTED = 6;
const SMALL = { class: "small" };

export function disagreementsPanel(page) {
  const element = h("section.card", { hidden: true });
  let queue = null;
  let total = 0;
  /** They stay until the user looks again, so that no row slides under a click. */
  let listed = [];

  async function look(isAfresh) {
    const found = await get(queuePath(page.name, "/disagreements"), { query: { limit: LISTED } });
    total = found.total;
    if (isAfresh) listed = [];
    found.items.forEach(takeIn);
    draw();
  }

  /** A new one joins the end. A listed one keeps its place and buttons, and takes the latest estimate. */
  function takeIn(dispute) {
    const { item, revision, label, confidence } = dispute;
    const known = listed.find((each) => each.item.id === item.id);
    if (!known && listed.length < LISTED) listed.push(dispute);
    if (known?.revision === revision) Object.assign(known, { label, confidence });
  }

  async function settle(dispute, label) {
    if (!(await mayChange(page.name, "correction"))) return;
    await answer(page, dispute, label);
    show(dispute, { label });
  }

  async function undo(dispute) {
    if (!(await mayChange(page.name, "correction"))) return;
    // Settling has replaced one's own vote, if there was one.
    const own = dispute.answers.find(({ annotator }) => annotator === ownName(page.me));
    await (own ? answer(page, dispute, own.label, { settles: false }) : send(page, dispute, "/undos"));
    show(dispute, null);
  }

  function show(dispute, settled) {
    dispute.settled = settled;
    draw();
    refocus(element, listed.indexOf(dispute));
    page.refresh();
  }

  function row(dispute) {
    const { item, label, confidence, answers, settled } = dispute;
    const sides = [...Map.groupBy(answers, (given) => given.label)];
    const votes = sides.map(([name, given], at) => [
      at ? " · " : "",
      h("span.tag", { class: name === (settled ?? dispute).label && "learned" }, labelName(name)),
      " by ",
      given.map(({ annotator }, place) => [place ? ", " : "", quoted(annotator)]),
    ]);
    const sure = `, ${confidence > 0.99 ? "over 99%" : percent(confidence)} sure`;
    const actions = settled
      ? [
          h("span.soft", { role: "status" }, "Settled as ", labelName(settled.label)),
          button("Undo", () => undo(dispute), SMALL),
        ]
      : [
          h("span.soft", "Settle as"),
          sides.map(([name]) => button(h("span.clip", labelName(name)), () => settle(dispute, name), SMALL)),
          button("Open", () => inspect(dispute, queue.classes, (name) => settle(dispute, name)), {
            class: "quiet small",
          }),
        ];
    return h(
      "li",
      itemGlimpse(item),
      h(
        "div",
        h("p", votes),
        h("small.clip", "Counted as ", settled ? labelName(settled.label) : [labelName(label), sure]),
      ),
      page.me.role === "admin" && h("div.row", actions),
    );
  }

  function draw() {
    element.hidden = !listed.length && queue.settings.answers_per_item === 1;
    const hasMore = total > listed.filter(({ settled }) => !settled).length;
    const more = hasMore ? " Look again to list the least sure." : "";
    update(
      element,
      cardHead("Disagreements", listed.length > 0 && button("Look again", () => look(true), SMALL)),
      h(
        "p.soft",
        total ? `People disagree on ${counted(total, "item")}.${more}` : "There is none to settle.",
      ),
      listed.length > 0 && h("ol.suspects", listed.map(row)),
    );
  }

  function load(status) {
    // The rows name classes and people, so they go when those change.
    const [before, now] = [queue, status].map((each) =>
      JSON.stringify([each?.classes, each?.settings.annotators]),
    );
    queue = status;
    return look(before !== now);
  }

  return { element, load };
}
