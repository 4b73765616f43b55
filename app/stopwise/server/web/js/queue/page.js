// One queue's dashboard.

import { get, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { live } from "../lib/live.js";
import { explain, notice } from "../lib/widgets.js";
import { byClassCard } from "./by-class.js";
import { chartsPanel } from "./charts.js";
import { classesCard } from "./classes.js";
import { demoPanel } from "./demo.js";
import { disagreementsPanel } from "./disagreements.js";
import { findsPanel } from "./finds.js";
import { guaranteePanel } from "./guarantee.js";
import { peoplePanel } from "./people.js";
import { downloadsCard, healthCard } from "./results.js";
import { reviewPanel } from "./review.js";
import { heading, summary } from "./summary.js";

export function queuePage(visit) {
  let asked = 0;
  const page = { ...visit, refresh };
  const panels = [
    demoPanel,
    guaranteePanel,
    chartsPanel,
    findsPanel,
    peoplePanel,
    disagreementsPanel,
    reviewPanel,
  ].map((make) => follower(make(page)));
  const [demo, guarantee, charts, finds, people, disagreements, review] = panels.map(
    (panel) => panel.elements,
  );
  const views = new Map(
    [heading, summary, byClassCard, classesCard, downloadsCard, healthCard].map((view) => [
      view,
      h("div.slot"),
    ]),
  );
  const layout = [
    views.get(heading),
    demo,
    views.get(summary),
    charts,
    finds,
    h(
      "div.columns",
      h("div.stack", guarantee, views.get(byClassCard), views.get(classesCard)),
      h("div.stack", views.get(downloadsCard), views.get(healthCard)),
    ),
    people,
    disagreements,
    review,
  ];

  function refresh() {
    asked++;
    hurry();
  }

  const hurry = live(page, 1, async () => {
    const queue = await get(queuePath(page.name), { seconds: 30 });
    if (!page.root.firstChild) update(page.root, layout);
    for (const [view, slot] of views) update(slot, view(queue, page));
    // The minute is in the key so that "last seen" ages.
    const key = JSON.stringify([queue, asked, Math.floor(Date.now() / 60_000)]);
    for (const panel of panels) panel.follow(queue, key);
  });
}

/** Loads a panel when the queue has changed. A slow or failing one holds up no other, and is tried again. */
function follower({ element, load }) {
  const failure = h("div.slot");
  let loaded = null;
  let isLoading = false;

  async function follow(queue, key) {
    if (isLoading || key === loaded) return;
    isLoading = true;
    try {
      await load(queue);
      loaded = key;
      update(failure);
    } catch (error) {
      // A lost connection and a missing worker have notices of their own.
      update(failure, error.status !== 0 && error.code !== "no_worker" && notice("bad", explain(error)));
      if (error.status !== 0) loaded = key;
    } finally {
      isLoading = false;
    }
  }

  return { elements: [element, failure], follow };
}
