// On the sample queue: a script that answers with the data set's own labels, through the same calls as anyone.

import { get, itemPath, post, put, queuePath, remove } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { ask } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { sleep } from "../lib/live.js";
import { button, explain, toast } from "../lib/widgets.js";
import { itemGlimpse } from "../parts/item.js";
import { isDemo } from "../parts/status.js";

const ANSWERS = "known_digit";
const ANNOTATOR = "demo script";
const SECONDS_PER_LABEL = 0.2;
const LABELS_PER_REDRAW = 2;
const SHOWN = 8;
const CREDIT = "Handwritten digits: Alpaydin and Kaynak, UCI Machine Learning Repository, CC BY 4.0.";

export function demoPanel(page) {
  const element = h("section.card.demo", { hidden: true, "aria-label": "Demo" });
  let queue = null;
  let playing = null;
  let played = [];
  let answered = 0;

  async function load(status) {
    if (!queue && isDemo(status) && page.me.role === "admin") {
      const first = await get(itemPath(status.name, "0")).catch(explain);
      element.hidden = !(ANSWERS in (first.item?.fields ?? {}));
    }
    queue = status;
    draw();
  }

  async function play() {
    const { signal } = (playing = new AbortController());
    const call = (route, body) =>
      post(queuePath(queue.name, route), { annotator: ANNOTATOR, ...body }, { query: { wait: 2 } });
    draw();
    try {
      let reply = await call("/next");
      while (reply.kind !== "stop" && !signal.aborted && !page.signal.aborted) {
        const pace = sleep(reply.retry_after ?? SECONDS_PER_LABEL, signal);
        reply = reply.kind === "query" ? await answer(reply, call) : await call("/next");
        await pace;
      }
    } catch (error) {
      if (!signal.aborted) toast(explain(error), "bad");
    }
    if (!signal.aborted) halt();
  }

  async function answer({ item, revision }, call) {
    const label = String(item.fields[ANSWERS]);
    const { next } = await call("/answers", { item: item.id, revision, label });
    played = [{ item, label }, ...played].slice(0, SHOWN);
    if (++answered % LABELS_PER_REDRAW === 0) page.refresh();
    draw();
    return next;
  }

  function halt() {
    playing?.abort();
    playing = null;
    page.refresh();
    draw();
  }

  function restart() {
    halt();
    const loss = `This deletes the queue's ${counted(queue.labels, "label")}, its audits and its invitations.`;
    ask("Start the demo again?", h("p", loss), {
      action: "Start again",
      async submit() {
        // The page is left first, or its next look at the queue might find it gone.
        page.end();
        await remove(queuePath(queue.name));
        await put(queuePath(queue.name), queue.settings);
        location.reload();
      },
    });
  }

  function draw() {
    if (element.hidden) return;
    const tiles = played.map(({ item, label }) => h("li", itemGlimpse(item), label));
    const toggle = playing ? [icon("pause"), "Stop playing"] : [icon("play"), "Play an annotator"];
    update(
      element,
      h(
        "div",
        h("h2", "Watch a queue find its stop"),
        h("p.soft", "A script answers with the data set's own labels. ", h("small", CREDIT)),
      ),
      h("ol.played", { "aria-label": "Latest answers" }, tiles),
      h(
        "div.row",
        queue.labels > 0 && button([icon("restart"), "Start again"], restart, { class: "quiet" }),
        h(
          "button.button",
          {
            type: "button",
            class: !queue.stop && "primary",
            disabled: Boolean(queue.stop),
            onclick: playing ? halt : play,
          },
          toggle,
        ),
      ),
    );
  }

  return { element, load };
}
