// The classes to choose from: number keys for ten, and a search box for more.

import { h, update } from "../lib/dom.js";
import { icon } from "../lib/icons.js";

const NUMBER_KEYS = [..."1234567890"];
const DOUBLE_CLICK_MS = 250;

const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();

/** The classes that hold every word typed: an exact match first, then by where the match starts. */
function search(classes, typed) {
  const wanted = fold(typed);
  if (!wanted) return classes;
  const rank = (name) => {
    const text = fold(name);
    if (text === wanted) return name === typed ? 0 : 1;
    return text.startsWith(wanted) ? 2 : text.includes(` ${wanted}`) ? 3 : 4;
  };
  return classes
    .filter((name) => wanted.split(" ").every((word) => fold(name).includes(word)))
    .sort((a, b) => rank(a) - rank(b) || a.length - b.length);
}

export function classPicker({ choose, propose }) {
  const input = h("input", {
    type: "search",
    placeholder: "Type to find a class",
    "aria-label": "Find a class",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    oninput: () => find(input.value),
  });
  const box = h("div.search", icon("search"), input);
  const list = h("div.choices", { role: "group", "aria-label": "Classes" });
  let state = { classes: [] };
  let matches = [];
  let active = 0;
  let lastClick = 0;

  const isLong = () => state.classes.length > NUMBER_KEYS.length;

  /** Each number key's class. Digits name themselves, and are typed where a class begins with one. */
  function keyed() {
    if (state.classes.every((name) => /^\d$/.test(name)))
      return new Map(state.classes.map((name) => [name, name]));
    if (input.value || (isLong() && state.classes.some((name) => /^\d/.test(name)))) return new Map();
    return new Map(
      state.classes.slice(0, NUMBER_KEYS.length).map((name, index) => [NUMBER_KEYS[index], name]),
    );
  }

  function find(text) {
    [input.value, active] = [text, 0];
    list.scrollTop = 0;
    draw();
  }

  function pick(name) {
    if (!state.ready) return;
    find("");
    choose(name);
  }

  /** The next item shows so fast that the second half of a double click would answer for it. */
  function click({ detail, timeStamp }, name) {
    if (detail < 2 || timeStamp - lastClick > DOUBLE_CLICK_MS) pick(name);
    lastClick = timeStamp;
  }

  function draw(changes) {
    state = { ...state, ...changes };
    matches = search(state.classes, input.value);
    const keys = new Map([...keyed()].map(([key, name]) => [name, key]));
    const typed = input.value.trim();
    box.hidden = !isLong() && !input.value;
    list.classList.toggle("many", isLong());
    list.classList.toggle(
      "brief",
      state.classes.every((name) => name.length <= 2),
    );
    update(
      list,
      matches.map((name, index) => {
        const isActive = Boolean(typed) && index === active;
        const key = isActive ? "↵" : keys.get(name);
        const marks = [isActive && "active", name === state.marked && "marked"].filter(Boolean).join(" ");
        return h(
          "button.choice",
          {
            type: "button",
            class: marks,
            title: name.length > 30 && name,
            "aria-keyshortcuts": keys.get(name),
            onclick: (event) => click(event, name),
          },
          h(
            "bdi",
            name.split(/(?<=_)/).map((part) => [part, h("wbr")]),
          ),
          key && key !== name && h("kbd", { "aria-hidden": "true" }, key),
        );
      }),
      !matches.length && h("p.soft", nothingFound(typed)),
    );
  }

  function nothingFound(typed) {
    if (!typed) return "There are no classes yet. Add the first one.";
    return state.mayAdd ? "No class matches. Press Enter to add it." : "No class matches.";
  }

  /** Whether the key was used. */
  function press({ key, target }) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (keyed().has(key) && !input.value) pick(keyed().get(key));
    else if (key === "/" && target !== input) reveal();
    else if (!input.value) return false;
    else if (key === "Escape") find("");
    else if (key === "Enter" && target === input) enter();
    else if (step && matches.length) {
      active = (active + step + matches.length) % matches.length;
      draw();
      list.children[active].scrollIntoView({ block: "nearest" });
    } else return false;
    return true;
  }

  function enter() {
    if (matches.length) pick(matches[active]);
    else if (state.mayAdd) propose(input.value.trim());
  }

  function reveal() {
    box.hidden = false;
    input.focus();
  }

  return { element: h("div.picker", box, list), draw, press, reveal, pick, typed: () => input.value };
}
