// From a file to a queue, on one page.

import { get, put, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { checkbox, field, form, mistake, numberInput, submitButton, textInput } from "../lib/forms.js";
import { button, explain, iconButton, quoted } from "../lib/widgets.js";
import { budgetField, lookalike } from "../parts/actions.js";
import { priceFields, pricesOf } from "../parts/prices.js";
import { queueLink } from "../parts/status.js";
import { dataStep, freeName } from "./data.js";
import { dropDraft, followForm } from "./draft.js";

const step = (number, title, ...content) =>
  h("section.card.stack", h("h2.step", h("span", { "aria-hidden": "true" }, number), title), content);

export function startPage(page) {
  let dataset = null;
  const classes = classStep();
  const name = textInput("name", { maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*" });
  const rest = form(
    [
      step(2, "Name the classes", classes.element),
      step(3, "Say what you want", goalStep()),
      step(
        4,
        "Name the queue",
        h("div.fields", field("Name", name, "Letters, digits, dots and hyphens"), budgetField()),
      ),
    ],
    submitButton("Create the queue", "primary large"),
    create,
  );

  async function chosen(ready, again) {
    dataset = ready;
    rest.hidden = !dataset;
    if (!dataset) return;
    const labels = Object.keys(dataset.report.labels);
    // Beside words, -1 stands for no label yet.
    const known = labels.filter((label) => label !== "-1" || labels.every((other) => !isNaN(other)));
    classes.know(known, (label) => again((now) => ({ ...now, no_label: [...(now.no_label ?? []), label] })));
    name.defaultValue = dataset.name;
    await get("/v1/queues").then(({ queues }) => (name.defaultValue = freeName(ready.name, queues)), explain);
  }

  async function create(values) {
    const [names, isOpen] = [classes.names(), "open" in values];
    if (names.length < 2 && !isOpen) throw mistake("Name at least two classes, or let annotators add them.");
    const goal =
      values.goal === "model"
        ? { prices: pricesOf(values) }
        : {
            goal: {
              kind: "dataset",
              max_error: share(100 - values.accuracy),
              confidence: share(values.confidence),
            },
          };
    const spec = {
      dataset: dataset.name,
      classes: names,
      open_classes: isOpen,
      budget: values.budget,
      force: "force" in values,
      ...goal,
    };
    // The server takes the same queue twice for a retry, and would not refuse it.
    const { queues } = await get("/v1/queues");
    if (queues.some((queue) => queue.name === values.name)) refused({ code: "queue_exists" });
    await put(queuePath(values.name), spec).catch(refused);
    dropDraft();
    location.hash = queueLink(values.name);
  }

  function refused(error) {
    switch (error.code) {
      case "queue_exists":
        throw mistake("A queue has that name already. Choose another.");
      case "answers_in_column":
        throw mistake(
          `${error.detail.split(" Upload ")[0]} If so, use it as known labels above.`,
          checkbox("force", "They are not the answers"),
        );
      case "pool_too_small": {
        const most = Math.floor(1000 * (1 - 1 / dataset.items)) / 10;
        const lower = () => enter(rest.elements.accuracy, most);
        throw mistake(
          `That accuracy allows no mistake among ${counted(dataset.items, "item")}, so people would label them all.`,
          h("div.row", button(`Ask for ${most}%`, lower, { class: "small" })),
        );
      }
      case "similar_class":
        throw mistake(`${error.detail.split(" Use ")[0]} Remove one of them, or mend the file.`);
      default:
        throw error;
    }
  }

  followForm(rest);
  page.root.classList.add("narrow");
  page.root.append(h("h1", "New queue"), step(1, "Add your data", dataStep(page, chosen)), rest);
}

function enter(control, value) {
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
  control.focus();
}

const share = (percentage) => Number((percentage / 100).toFixed(10));

function classStep() {
  let known = [];
  let forget;
  const preview = h("div.row.tags");
  const input = h("textarea", {
    name: "classes",
    rows: 3,
    placeholder: "spam\nnot spam",
    dir: "auto",
    oninput: draw,
  });

  /** One a line, or else one line with commas or tabs. */
  function names() {
    const text = input.value.trim();
    const found = [...known];
    for (const part of text.split(text.includes("\n") ? "\n" : /[,\t]/)) {
      const name = part.replace(/\s+/g, " ").trim();
      if (name && !lookalike(name, found)) found.push(name);
    }
    return found;
  }

  function draw() {
    const found = names();
    const source = known.length ? `, ${known.length} of them from the file` : "";
    const total = found.length > 0 && h("span.soft", counted(found.length, "class", "classes"), source, ":");
    update(
      preview,
      total,
      found.map((name) =>
        h(
          "span.removable",
          h("span.tag", quoted(name)),
          iconButton("close", `Remove ${name}`, () => drop(name)),
        ),
      ),
    );
  }

  /** A label of the file is then read as no label. */
  function drop(name) {
    if (known.includes(name)) return forget(name);
    enter(
      input,
      names()
        .filter((other) => other !== name && !known.includes(other))
        .join("\n"),
    );
  }

  function know(fromFile, readAsNoLabel) {
    [known, forget] = [fromFile, readAsNoLabel];
    draw();
  }

  const element = h(
    "div.stack.tight",
    field("One on each line, or on one line with commas", input),
    preview,
    checkbox("open", "Let annotators add classes as they find them"),
  );
  return { element, names, know };
}

function goalStep() {
  const percentage = (name, value) => numberInput(name, value, { min: 50, max: 99.9999 });
  const panels = {
    model: h("fieldset", priceFields()),
    dataset: h(
      "fieldset.fields",
      field(
        "Labels that must be right, in %",
        percentage("accuracy", 98),
        "Right means what your annotators would say",
      ),
      field("Confidence, in %", percentage("confidence", 95), "How sure that promise must be"),
    ),
  };
  function show(goal) {
    for (const [name, panel] of Object.entries(panels)) panel.hidden = panel.disabled = name !== goal;
  }
  const option = (goal, title, detail) =>
    h(
      "label.option",
      h("input", {
        type: "radio",
        name: "goal",
        value: goal,
        checked: goal === "model",
        oninput: ({ target }) => target.checked && show(goal),
      }),
      h("span", h("strong", title), h("small", detail)),
    );
  show("model");
  return [
    h(
      "div.fields",
      { role: "radiogroup", "aria-label": "Goal" },
      option(
        "model",
        "The cheapest model",
        "Stop when a label costs more than the mistakes that it would prevent.",
      ),
      option(
        "dataset",
        "This data set, labelled",
        "People label until the model can do the rest, to a guaranteed accuracy.",
      ),
    ),
    Object.values(panels),
  ];
}
