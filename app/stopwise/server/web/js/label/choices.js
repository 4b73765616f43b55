// The classes to choose from: buttons, number keys and a search box.

import { h, update } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { quoted } from "../lib/widgets.js";
import { NUMBER_KEYS, Places } from "./places.js";
import { FIT, search } from "./search.js";

/** Among the matches, the offer to add what was typed. */
const NEW = Symbol("new class");
const isTouch = matchMedia("(pointer: coarse)").matches;

export function classPicker({ choose, propose }) {
  const input = h("input", {
    type: "search",
    "aria-label": "Find a class",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    oninput: () => find(input.value),
    onblur: () => draw(),
  });
  const box = h("div.search", icon("search"), input);
  const list = h("div.choices", { role: "group", "aria-label": "Classes" });
  // The buttons stand at the foot of the page, so a row above them moves none.
  const later = h("div.choices.later", { role: "group", "aria-label": "New classes" });
  let state = { classes: [] };
  let places = null;
  let matches = [];
  /** Which match Enter takes; -1 for none. */
  let active = -1;

  const typed = () => input.value.trim();
  const isSearching = () => Boolean(input.value) || document.activeElement === input;

  function find(text) {
    input.value = text;
    const found = typed() ? search(state.classes, typed()) : [];
    const keyed = state.isOpen && places.keyed(typed());
    if (keyed) found.unshift({ name: keyed, fit: FIT.exact });
    // Where new classes are expected, "car" is as likely to be one as to be short for "card".
    const isMeant = found[0]?.fit <= (state.isOpen ? FIT.same : FIT.wordStarts);
    const isOffered = Boolean(typed()) && state.mayAdd && !isMeant;
    matches = [...(isOffered ? [NEW] : []), ...new Set(found.map(({ name }) => name))];
    active = isMeant || isOffered ? 0 : -1;
    list.scrollTop = 0;
    draw();
  }

  function pick(name) {
    if (!state.ready) return;
    const suggestion = typed();
    // Number keys answer again. A touch screen has none, and keeps its keyboard up.
    if (!isTouch) input.blur();
    find("");
    if (name === NEW) propose(suggestion);
    else choose(name);
  }

  function draw(changes) {
    state = { ...state, ...changes };
    places ??= new Places(state.classes);
    if (places.classes !== state.classes) places.follow(state.classes);
    const [first, rest] = [places.names.slice(0, places.first), places.names.slice(places.first)];
    const isLong = first.length > NUMBER_KEYS.length;
    const keys = new Map(NUMBER_KEYS.map((key) => [places.keyed(key), key]));
    const placed = (name) => choice(name, keys.get(name));
    box.hidden = !isLong && !state.isOpen && !isSearching();
    input.placeholder =
      state.isOpen && !isTouch ? "Type a class or its number, then Enter" : "Type to find a class";
    list.classList.toggle("many", isLong);
    list.classList.toggle("brief", !typed() && first.every((name) => name.length <= 2));
    later.hidden = !rest.length || Boolean(typed());
    update(later, rest.map(placed));
    update(
      list,
      typed() ? matches.map((name, at) => choice(name, null, at === active)) : first.map(placed),
      typed() && !matches.length && h("p.soft", "No class matches."),
      !typed() && !state.classes.length && h("p.soft", "There are no classes yet. Add the first one."),
    );
  }

  function choice(name, key, isActive) {
    const isNew = name === NEW;
    const hint = isActive ? "↵" : key;
    return h(
      "button.choice",
      {
        type: "button",
        class: [isActive && "active", name === state.marked && "marked"].filter(Boolean).join(" "),
        disabled: !isNew && !state.classes.includes(name),
        title:
          (!isNew && [name.length > 30 && name, state.descriptions.get(name)].filter(Boolean).join(": ")) ||
          null,
        "aria-keyshortcuts": !state.isOpen && key,
        onclick: () => pick(name),
      },
      isNew ? h("span", "Add “", quoted(typed()), "”") : breakable(name),
      hint && hint !== name && h("kbd", { "aria-hidden": "true" }, hint),
    );
  }

  /** Where new classes are expected, a digit may be the start of one. */
  const answersAtOnce = (key) => !isSearching() && !state.isOpen && places.keyed(key) !== undefined;

  /** Whether the key was used. */
  function press({ key, target }) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (answersAtOnce(key)) pick(places.keyed(key));
    else if (key === "/" && target !== input) reveal();
    else if (!isSearching()) return false;
    else if (key === "Escape") close();
    else if (key === "Enter" && target === input) active >= 0 && pick(matches[active]);
    else if (step && matches.length) {
      active = active < 0 ? 0 : (active + step + matches.length) % matches.length;
      draw();
      list.children[active].scrollIntoView({ block: "nearest" });
    } else return false;
    return true;
  }

  function reveal() {
    box.hidden = false;
    input.focus();
  }

  function type(text) {
    reveal();
    find(text);
  }

  function close() {
    input.blur();
    find("");
  }

  /** Whether a key that did nothing else begins a search. */
  const wants = (key) =>
    /^[^\s\d]$/u.test(key) ||
    (/^\d$/.test(key) && (state.isOpen || state.classes.some((name) => name.includes(key))));

  return {
    element: h("div.picker", later, box, list),
    draw,
    press,
    wants,
    answersAtOnce,
    beginsClass: (key) => search(state.classes, key)[0]?.fit <= FIT.wordStarts,
    reveal,
    type,
    pick,
    typed: () => input.value,
    rearrange: () => (places = null),
  };
}

const breakable = (name) =>
  h(
    "bdi",
    name.split(/(?<=_)/).map((part) => [part, h("wbr")]),
  );
