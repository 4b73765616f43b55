// From a file to a queue, on one page.

import { get, put, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { checkbox, field, form, mistake, submitButton, textInput } from "../lib/forms.js";
import { button, explain, iconButton, quoted } from "../lib/widgets.js";
import { lookalike } from "../parts/actions.js";
import {
  descriptionFields,
  descriptionKey,
  instructionsField,
  instructionsIn,
} from "../parts/instructions.js";
import { queueLink } from "../parts/status.js";
import { answersPerItem, budgetField, checkingField } from "../parts/terms.js";
import { dataStep, freeName } from "./data.js";
import { draft, dropDraft, followForm } from "./draft.js";
import { goalSteps } from "./goals.js";

const step = (number, title, ...content) =>
  h("section.card.stack", h("h2.step", h("span", { "aria-hidden": "true" }, number), title), content);

export function startPage(page) {
  let dataset = null;
  const goal = goalSteps();
  const classes = classStep(goal.offer);
  const name = textInput("name", { maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*" });
  const rest = form(
    [
      step(3, "Name the classes", classes.element),
      step(4, "Say when to stop", goal.terms),
      step(
        5,
        "Name the queue",
        h(
          "div.fields",
          field("Name", name, "Letters, digits, dots and hyphens"),
          budgetField(),
          checkingField(),
        ),
      ),
    ],
    submitButton("Create the queue", "primary large"),
    create,
  );

  async function chosen(ready, again) {
    dataset = ready;
    rest.hidden = !dataset;
    if (!dataset) return;
    const labels = Object.keys({ ...dataset.report.labels, ...dataset.report.suggestions });
    // Beside words, -1 stands for no label yet.
    const known = labels.filter((label) => label !== "-1" || labels.every((other) => !isNaN(other)));
    classes.know(known, (label) => again((now) => ({ ...now, no_label: [...(now.no_label ?? []), label] })));
    name.defaultValue = dataset.name;
    await get("/v1/queues").then(({ queues }) => (name.defaultValue = freeName(ready.name, queues)), explain);
  }

  async function create(values) {
    const [names, isOpen] = [classes.names(), "open" in values];
    if (names.length < 2 && !isOpen) throw mistake("Name at least two classes, or let annotators add them.");
    const spec = {
      dataset: dataset.name,
      classes: names,
      open_classes: isOpen,
      budget: values.budget,
      force: "force" in values,
      answers_per_item: answersPerItem(values),
      ...instructionsIn(values, names),
      ...goal.settingsIn(values),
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

  followForm(goal.choice);
  followForm(rest);
  page.root.classList.add("narrow");
  page.root.append(
    h("h1", "New queue"),
    step(1, "What do you want?", goal.choice),
    step(2, "Add your data", dataStep(page, chosen)),
    rest,
  );
}

function enter(control, value) {
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
  control.focus();
}

/** `changed` gets the names whenever they change. */
function classStep(changed) {
  let known = [];
  let forget;
  const preview = h("div.row.tags");
  const descriptions = h("div.stack.tight");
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
    const { values = {} } = draft();
    changed(found);
    update(
      descriptions,
      descriptionFields(found, (name) => values[descriptionKey(name)]),
    );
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
    h(
      "details",
      h("summary", "Instructions and class descriptions"),
      h("div.stack.tight", instructionsField(), descriptions),
    ),
  );
  return { element, names, know };
}
