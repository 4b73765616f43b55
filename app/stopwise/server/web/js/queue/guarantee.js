// Once a queue has stopped: the certificate of a labelled data set, or an audit of the model.

import { get, post, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { ask, field, numberInput } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { button, cardHead, link } from "../lib/widgets.js";
import { save } from "../parts/actions.js";
import { labelLink } from "../parts/status.js";

export function guaranteePanel(page) {
  const element = h("section.card", { hidden: true });

  async function load(queue) {
    const content = await (queue.certification ? certificate(queue) : audit(queue, page));
    element.hidden = !content;
    update(element, content);
  }

  return { element, load };
}

/** Null if the server has no such thing to give. */
const fetchIfAny = (queue, route) =>
  get(queuePath(queue.name, route)).catch((error) => {
    if (![404, 409].includes(error.status)) throw error;
    return null;
  });

async function certificate(queue) {
  const found = queue.stop?.reason === "certified" && (await fetchIfAny(queue, "/certificate"));
  if (!found) return null;
  const file = new File([JSON.stringify(found, null, 2)], `${queue.name}-certificate.json`);
  const keep = button([icon("download"), "Download"], () => save(file), { class: "small" });
  return [cardHead("Certificate", keep), h("p", found.statement)];
}

async function audit(queue, { me, refresh }) {
  const found = queue.has_audit && (await fetchIfAny(queue, "/audit"));
  const isAdmin = me.role === "admin";
  if (found && found.error === null) {
    const label = isAdmin && link("Label them", labelLink(queue.name), { class: "small" });
    return [
      cardHead("Audit", label),
      h("p", `${count(found.answered)} of ${counted(found.labels, "random item")} have an answer.`),
    ];
  }
  if (found) {
    const result = `The model got ${count(found.mistakes)} of ${counted(found.labels, "random item")} wrong.`;
    const range = `With ${percent(found.confidence)} confidence, its error is between ${percent(found.low)} and ${percent(found.high)}.`;
    return [cardHead("Audit"), h("p", `${result} ${range}`)];
  }
  if (!isAdmin || queue.stop?.reason !== "not_worth_it") return null;
  const begin = () =>
    ask(
      "Audit the model",
      field(
        "Random items to label",
        numberInput("labels", 200, { min: 1, step: 1 }),
        "They are paid for like any label",
      ),
      {
        action: "Start the audit",
        submit: ({ labels }) =>
          post(queuePath(queue.name, "/audit"), { labels: Number(labels) }).then(refresh),
      },
    );
  return [
    cardHead("Audit", button("Audit the model", begin, { class: "small" })),
    h(
      "p.soft",
      "The expected error is an estimate. For an exact interval, test the model on random items that it has not seen.",
    ),
  ];
}
