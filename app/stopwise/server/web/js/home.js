// All queues at a glance.

import { get } from "./lib/api.js";
import { h, update } from "./lib/dom.js";
import { count, counted, money } from "./lib/format.js";
import { icon } from "./lib/icons.js";
import { live } from "./lib/live.js";
import { blank, figure, link, meter } from "./lib/widgets.js";
import { isSearch, qualityFigures } from "./parts/figures.js";
import { isDemo, labelLink, outlook, progress, queueLink, statusPill, workerNotice } from "./parts/status.js";

export function homePage(page) {
  live(page, 2, async () => {
    const { queues } = await get("/v1/queues", { seconds: 30 });
    update(page.root, queues.length ? overview(queues, page.me) : welcome(page.me));
  });
}

const newQueue = () => link([icon("plus"), "New queue"], "#/new", { class: "primary" });
const dataLink = () => link("Data sets", "#/data", { class: "quiet" });

function welcome(me) {
  if (me.role !== "admin")
    return blank("tag", "No queues yet", h("p", "They show here once an admin makes one."));
  return blank(
    "trend",
    "Label only what pays",
    h("p", "Bring a table, texts or images. Stopwise picks what to label next, and says when to stop."),
    newQueue(),
    dataLink(),
  );
}

function overview(queues, me) {
  const open = queues.filter((queue) => queue.status === "open");
  const labels = queues.reduce((sum, queue) => sum + queue.labels, 0);
  const summary = `${count(open.length)} of ${count(queues.length)} open · ${counted(labels, "label")} in all`;
  return [
    h(
      "div.page-head",
      h("div", h("h1", "Queues"), h("p.soft", summary)),
      me.role === "admin" && h("div.row", dataLink(), newQueue()),
    ),
    queues.length === 1 && isDemo(queues[0]) && me.role === "admin" && demoHint(queues[0]),
    workerNotice({ alive: queues[0].workers.alive }),
    h(
      "ul.queues",
      queues.map((queue) => card(queue, me)),
    ),
  ];
}

const demoHint = ({ name }) =>
  h(
    "div.card.demo",
    h("p", "New here? The demo labels handwritten digits, and stops when more labels would not pay."),
    link([icon("play"), "Open the demo"], queueLink(name)),
  );

function card(queue, me) {
  const href = (me.role === "annotator" ? labelLink : queueLink)(queue.name);
  return h(
    "li.card.queue",
    h("div.card-head", h("h2", icon(queue.kind), h("a", { href }, queue.name)), statusPill(queue)),
    h(
      "dl.figures",
      qualityFigures(queue, { isBrief: true }),
      figure("Labels", count(queue.labels)),
      !isSearch(queue) &&
        (queue.spent.money === null
          ? figure("Items", count(queue.items))
          : figure("Spent", money(queue.spent.money))),
    ),
    meter(progress(queue), queue.status),
    h(
      "div.row.apart",
      h("span.soft", outlook(queue)),
      queue.status === "open" &&
        me.role !== "viewer" &&
        link("Label", labelLink(queue.name), { class: "small", "aria-label": `Label ${queue.name}` }),
    ),
  );
}
