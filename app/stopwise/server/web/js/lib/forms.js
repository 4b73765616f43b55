// Fields, forms and dialogs.

import { Problem } from "./api.js";
import { h, update } from "./dom.js";
import { button, explain, iconButton, notice } from "./widgets.js";

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

export const textInput = (name, properties) =>
  h("input", { name, required: true, maxlength: 200, autocomplete: "off", dir: "auto", ...properties });

export const numberInput = (name, value, properties) =>
  h("input", { name, value, type: "number", required: true, min: 0, step: "any", ...properties });

export const checkbox = (name, label, properties) =>
  h("label.check", h("input", { name, type: "checkbox", ...properties }), h("span", label));

/** `choices` is a list of [value, label]. */
export const select = (name, choices, chosen, properties) =>
  h(
    "select",
    { name, ...properties },
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** A mistake in a form, shown like one that the server found. */
export const mistake = (detail) => new Problem(422, { code: "invalid_request", detail });

/** A form that passes its values to `submit`, and shows above `footer` why that failed. */
export function form(content, footer, submit) {
  const failure = h("div", { role: "alert" });
  const element = h("form.stack", { onsubmit }, content, failure, h("div.row.end", footer));
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      update(failure);
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      update(failure, notice("bad", explain(error)));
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

/** A form in a dialog, which closes once `submit` has worked. */
export function ask(title, content, { action, tone, submit }) {
  const footer = [button("Cancel", () => element.close()), submitButton(action, tone)];
  const element = dialog(
    title,
    form(content, footer, async (values) => {
      await submit(values);
      element.close();
    }),
  );
}
