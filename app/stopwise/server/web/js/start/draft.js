// What has been chosen and typed so far, kept in the tab so that a reload loses nothing.

const KEY = "stopwise.draft";

/** It may have `dataset`, the `options` that it was read with, and the form's `values`. */
export const draft = () => JSON.parse(sessionStorage.getItem(KEY)) ?? {};
export const keepDraft = (changes) => sessionStorage.setItem(KEY, JSON.stringify({ ...draft(), ...changes }));
export const dropDraft = () => sessionStorage.removeItem(KEY);

/** Fills the form in as it was, and keeps what is typed from now on. */
export function followForm(form) {
  const isTicked = (control) => ["checkbox", "radio"].includes(control.type);
  const keyOf = (control) => (isTicked(control) ? `${control.name} ${control.value}` : control.name);
  const { values = {} } = draft();
  for (const control of [...form.elements]) {
    if (!(keyOf(control) in values)) continue;
    control[isTicked(control) ? "checked" : "value"] = values[keyOf(control)];
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.addEventListener("input", ({ target }) => {
    const controls = target.type === "radio" ? [...form.elements[target.name]] : [target];
    const typed = controls.map((control) => [
      keyOf(control),
      control[isTicked(control) ? "checked" : "value"],
    ]);
    keepDraft({ values: { ...draft().values, ...Object.fromEntries(typed) } });
  });
}
