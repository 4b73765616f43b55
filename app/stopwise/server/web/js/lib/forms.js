// Fields, forms and dialogs.

import { Problem } from "./api.js";
import { h, update } from "./dom.js";
import { numberFault, readNumber } from "./numbers.js";
import { button, explain, iconButton, notice } from "./widgets.js";

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

export const textInput = (name, properties) =>
  h("input", { name, required: true, maxlength: 200, autocomplete: "off", dir: "auto", ...properties });

/** `limits` are those of `numberFault`. A form gives its value as a number, or as null if it is blank. */
export function numberInput(name, value, { required = true, placeholder, ...limits } = {}) {
  const oninput = () => input.setCustomValidity(numberFault(input.value, limits));
  const inputmode = limits.isWhole ? "numeric" : "decimal";
  const input = h("input", { name, value, required, placeholder, inputmode, autocomplete: "off", oninput });
  return input;
}

export const numberIn = ({ value, inputMode }) =>
  value.trim() ? readNumber(value, { isWhole: inputMode === "numeric" }) : null;

function valuesOf(element) {
  const values = Object.fromEntries(new FormData(element));
  for (const input of element.querySelectorAll("[inputmode]:enabled")) values[input.name] = numberIn(input);
  return values;
}

export const checkbox = (name, label, properties) =>
  h("label.check", h("input", { name, type: "checkbox", ...properties }), h("span", label));

/** `choices` is a list of [value, label]. */
export const select = (name, choices, chosen, properties) =>
  h(
    "select",
    { name, ...properties },
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** A mistake in a form, shown like one that the server found. `remedy` is a control that gets past it. */
export const mistake = (detail, remedy) =>
  Object.assign(new Problem(422, { code: "invalid_request", detail }), { message: detail, remedy });

export const changedMeanwhile = () =>
  mistake("Somebody has changed that in the meantime. Open this again to see what it is now.");

/** A form that passes its values to `submit`, and shows above `footer` why that failed. */
export function form(content, footer, submit) {
  const failure = h("div", { role: "alert" });
  const element = h("form.stack", { onsubmit }, content, failure, h("div.row.end", footer));
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      const values = valuesOf(element);
      update(failure);
      await submit(values);
    } catch (error) {
      update(failure, notice("bad", h("div.stack.tight", h("p", explain(error)), error.remedy)));
    } finally {
      element.ariaBusy = null;
    }
  }
  return element;
}

export const submitButton = (label, tone = "primary") => h("button.button", { class: tone }, label);

export function dialog(title, ...content) {
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h("div.stack", h("h2", title), content),
    iconButton("close", "Close", () => element.close()),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** A form in a dialog, which closes once `submit` has worked. `done` gets the result, unless it was cancelled. */
export function ask(title, content, { action, tone, submit, done }) {
  const footer = [button("Cancel", () => element.close()), submitButton(action, tone)];
  const element = dialog(
    title,
    form(content, footer, async (values) => {
      const result = await submit(values);
      if (!element.open) return;
      element.close();
      if (result) done?.(result);
    }),
  );
  return element;
}

/** Whether the user agrees. Cancel has the focus, so a stray Enter declines. */
export const agrees = (title, content, action) =>
  new Promise((resolve) => {
    const element = ask(title, content, { action, tone: "danger", submit: () => resolve(true) });
    element.addEventListener("close", () => resolve(false));
  });
