// Builds and updates elements. Strings only ever become text nodes or attribute values, never markup.

const SVG_TAGS = new Set(["svg", "g", "path", "line", "circle", "rect", "text"]);
const handlers = new WeakMap();

/** `h("button.primary", { onclick }, "Save")`. Properties are optional; null and false are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  const listeners = {};
  for (const [name, value] of Object.entries(properties)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) listeners[name] = value;
    else if (name === "class") classes.push(value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.setAttribute("class", classes.join(" "));
  listen(element, listeners);
  element.append(...nodes(rest));
  return element;
}

/**
 * Makes `parent` hold `children`, changing elements in place so that focus, selection and scrolling survive.
 * An element with `data-key` is kept untouched while its key stays the same, and replaced when it changes.
 */
export function update(parent, ...children) {
  const [present, wanted] = [[...parent.childNodes], nodes(children)];
  wanted.forEach((node, index) => (present[index] ? morph(present[index], node) : parent.append(node)));
  for (const extra of present.slice(wanted.length)) extra.remove();
}

function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.dataset?.key !== fresh.dataset?.key)
    return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.dataset.key) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    // The content security policy refuses the style attribute, but allows the style object.
    if (name === "style") old.style.cssText = value;
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  listen(old, handlers.get(fresh));
  update(old, [...fresh.childNodes]);
}

function listen(element, listeners) {
  for (const name in handlers.get(element)) element[name] = null;
  handlers.set(element, listeners);
  Object.assign(element, listeners);
}

// What is left out still takes a place, so that its siblings keep theirs from one update to the next.
function nodes(children) {
  return children
    .flat(Infinity)
    .map((child) =>
      child instanceof Node ? child : new Text(child == null || child === false ? "" : child),
    );
}
