// Small pieces that every page uses.

import { Problem } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

export function toast(message, tone = "plain") {
  const element = h("p.toast", { class: tone }, message);
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), tone === "bad" ? 10_000 : 3500);
}

/** What to tell the user of a problem. Any other error is a bug, and goes on to the console. */
export function explain(error) {
  if (!(error instanceof Problem)) throw error;
  return error.message;
}

/** A button that shows when its action is at work, ignores clicks meanwhile, and reports a failure. */
export function button(content, action, properties = {}) {
  async function onclick({ currentTarget }) {
    if (working.has(currentTarget)) return;
    working.add(currentTarget);
    const pulse = currentTarget.animate({ opacity: [1, 0.45, 1] }, { duration: 1100, iterations: Infinity });
    try {
      await action();
    } catch (error) {
      toast(explain(error), "bad");
    } finally {
      pulse.cancel();
      working.delete(currentTarget);
    }
  }
  return h("button.button", { type: "button", onclick, ...properties }, content);
}
const working = new WeakSet();

export const link = (content, href, properties) => h("a.button", { href, ...properties }, content);

export const iconButton = (name, label, action) =>
  button(icon(name), action, { class: "quiet square", "aria-label": label, title: label });

/** A user's own words. `bdi` keeps right-to-left text from reordering what is round it. */
export const quoted = (text) => h("bdi", text);

export const nameCell = (name) => h("strong.clip.name", { title: name }, quoted(name));

export const notice = (tone, ...content) =>
  h("div.notice", { class: tone }, icon("alert"), h("div", content));

/** For work whose length is not known. */
export const busyMeter = () => h("div.meter.busy", h("div"));

export const meter = (share, tone) =>
  h("div.meter", { class: tone }, h("div", { style: { width: `${100 * Math.min(share, 1)}%` } }));

export const cardHead = (title, ...tools) => h("div.card-head", h("h2", title), h("div.row", tools));

export const figure = (label, value, note) =>
  h("div.figure", h("dt", label), h("dd", h("strong", value), note && h("span", note)));

/** `columns` maps each heading to its cells' class. */
export function table(label, columns, rows) {
  const classes = Object.values(columns);
  const heads = Object.keys(columns).map((name, index) => h("th", { class: classes[index] }, name));
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, index) => h("td", { class: classes[index] }, cell)),
    ),
  );
  return h(
    "div.scroller",
    { tabindex: 0, role: "group", "aria-label": label },
    h("table", h("thead", h("tr", heads)), h("tbody", body)),
  );
}

export const blank = (symbol, title, ...content) =>
  h("div.blank", h("div.badge", icon(symbol)), h("h1", title), content);
