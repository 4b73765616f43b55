// The two charts, and the slider that asks what another price would mean.

import { get, queuePath } from "../lib/api.js";
import { chart, chartCard } from "../lib/chart.js";
import { h, update } from "../lib/dom.js";
import { capitalised, counted, exact, priceText, rounded } from "../lib/format.js";
import { button, explain, toast } from "../lib/widgets.js";
import { isSearch, lossName } from "../parts/figures.js";
import { changeSettings } from "../parts/settings.js";
import { costCurve, learningCurve } from "./curves.js";

const isDrawable = ({ curve }) => curve.at(-1).paid > curve[0].paid;

export function chartsPanel(page) {
  const learning = chart("The error and its forecast show after the first few labels.", page.signal);
  const cost = chart("The cheapest place to stop shows after the first few labels.", page.signal);
  const whatIf = whatIfPanel(page, draw);
  const measure = h("span");
  const costCard = chartCard("Total cost", cost, { past: "Mistakes and labels", aside: "Labels alone" });
  const learningCard = chartCard("Learning curve", learning, {
    past: measure,
    ahead: "Forecast",
    band: "90% range",
  });
  const caveat = h(
    "small",
    "This is the model alone, on new data. It is not the error of the data set, where people label what the model doubts.",
  );
  learningCard.append(caveat);
  const element = h("div.charts", { hidden: true }, learningCard, costCard, whatIf.element);
  let known = null;

  function draw() {
    const { queue, forecast } = known;
    const hasCurve = isDrawable(forecast);
    element.hidden = false;
    update(measure, capitalised(lossName(queue)));
    caveat.hidden = queue.settings.goal.kind !== "dataset";
    costCard.hidden = !queue.gamma || queue.settings.goal.kind !== "model";
    whatIf.element.hidden = costCard.hidden || !hasCurve;
    learning.draw(hasCurve ? learningCurve(queue, forecast) : null);
    if (whatIf.element.hidden) return cost.draw(null);
    const { gamma, outcome } = whatIf.show(queue);
    cost.draw(costCurve(queue, outcome && isDrawable(outcome) ? outcome : forecast, gamma));
  }

  async function load(queue) {
    if (isSearch(queue)) return;
    known = { queue, forecast: await get(queuePath(queue.name, "/forecast")) };
    draw();
    await whatIf.ask();
  }

  return { element, load };
}

function whatIfPanel(page, changed) {
  // In powers of ten of the present price.
  const slider = h("input", { type: "range", id: "what-if", min: -2, max: 2, step: 0.05, value: 0 });
  const [question, answer] = [h("label", { for: "what-if" }), h("div.row.apart", { "aria-live": "polite" })];
  let queue = null;
  let outcome = null;

  const factor = () => 10 ** slider.valueAsNumber;
  const present = () => queue.settings.prices?.label ?? queue.gamma;
  const price = () => (factor() === 1 ? present() : rounded(present() * factor()));
  const gamma = () => (queue.gamma * price()) / present();

  async function ask() {
    if (!queue || factor() === 1) return;
    const asked = gamma();
    const reply = await get(queuePath(queue.name, "/forecast"), { query: { gamma: asked } });
    if (asked !== gamma()) return;
    outcome = reply;
    changed();
  }

  function reset() {
    [slider.value, outcome] = [0, null];
    changed();
  }

  async function apply() {
    const change = queue.settings.prices ? { label: price() } : { gamma: gamma() };
    if (!(await changeSettings(queue, change))) return;
    toast("The price is changed.");
    reset();
    slider.focus();
    page.refresh();
  }

  function meaning() {
    if (factor() === 1) return "Move the slider to see where another price would put the stop.";
    if (!outcome) return "Working it out…";
    if (["budget", "pool_exhausted"].includes(outcome.stop_reason))
      return `The queue would stay stopped, as the ${outcome.stop_reason === "budget" ? "budget is spent" : "pool is used up"}.`;
    if (outcome.would_stop) return queue.stop ? "The queue would stay stopped." : "The queue would stop now.";
    const verb = queue.status === "stopped" ? "More labels would pay again" : "The queue would go on";
    return outcome.forecast?.labels
      ? `${verb}, for about ${counted(outcome.forecast.labels, "more label")}.`
      : `${verb}.`;
  }

  function show(status) {
    queue = status;
    const written = (queue.settings.prices ? priceText : exact)(price());
    slider.ariaValueText = written;
    update(
      question,
      queue.settings.prices ? "What if a label cost " : "What if gamma were ",
      h("strong", written),
      "?",
    );
    const actions = [
      button("Reset", reset, { class: "quiet small" }),
      page.me.role === "admin" && button("Use this price", apply, { class: "small" }),
    ];
    update(answer, h("p", { class: !outcome && "soft" }, meaning()), factor() !== 1 && h("div.row", actions));
    return { gamma: gamma(), outcome };
  }

  // Arrow keys change the slider step by step, and each question is work for the server.
  let pause;
  slider.oninput = () => {
    outcome = null;
    changed();
    clearTimeout(pause);
    pause = setTimeout(() => ask().catch((error) => toast(explain(error), "bad")), 200);
  };
  return { element: h("section.card.what-if", question, slider, answer), show, ask };
}
