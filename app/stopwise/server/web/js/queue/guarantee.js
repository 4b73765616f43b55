// The certificates of a labelled data set, or the audits of a model: the one that stands, then the earlier ones.

import { get, post, queuePath, remove } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { count, counted, percent, priceText } from "../lib/format.js";
import { ask, field, numberInput, textInput } from "../lib/forms.js";
import { button, cardHead, link, quoted } from "../lib/widgets.js";
import { download, downloadLabels, save } from "../parts/actions.js";
import { isSearch } from "../parts/figures.js";
import { labelPrice } from "../parts/prices.js";
import { auditProgress, isDoubleChecked, labelLink } from "../parts/status.js";
import { confusionMatrix } from "./by-class.js";

const SMALL = { class: "small" };

export function guaranteePanel(page) {
  const element = h("section.card", { hidden: true });

  async function load(queue) {
    const content = await (queue.certification ? certificates(queue) : audits(queue, page));
    element.hidden = !content;
    update(element, content);
  }

  return { element, load };
}

async function certificates(queue) {
  const { certificates } = await get(queuePath(queue.name, "/certificates"));
  if (!certificates.length) return null;
  const entry = (found) =>
    kept(queue, "certificate", found, h("p", found.statement), [
      button("Labels", () => downloadLabels(queue, "csv", `/certificates/${found.number}/export`), SMALL),
    ]);
  return [cardHead("Certificate"), listed(certificates, entry)];
}

async function audits(queue, { me, refresh }) {
  const { audits } = await get(queuePath(queue.name, "/audits"));
  const isAdmin = me.role === "admin";
  const mayStart =
    isAdmin && queue.settings.goal.kind === "model" && queue.stop && !queue.has_audit && queue.trained_on > 0;
  if (!audits.length && !mayStart) return null;
  const entry = (found) =>
    kept(
      queue,
      "audit",
      found,
      [
        h("p", found.error === null ? auditProgress(queue, found) : findings(found)),
        found.finished_at && !found.superseded && details(found, queue),
      ],
      isAdmin &&
        !found.superseded &&
        !found.finished_at && [
          link("Label them", labelLink(queue.name), SMALL),
          button("Cancel the audit", () => cancel(queue, refresh), SMALL),
        ],
    );
  const why = "The expected error is an estimate. For a measured interval, test the model on random items.";
  return [
    cardHead("Audit", mayStart && button("Audit the model", () => begin(queue, refresh), SMALL)),
    mayStart && h("p.soft", why),
    listed(audits, entry),
  ];
}

function findings({ judged, mistakes, confidence, error, low, high, ...found }) {
  const result = `The model got ${count(mistakes)} of ${counted(judged, "random item")} wrong, or ${percent(error)}.`;
  const interval = `With ${percent(confidence)} confidence, its error is between ${percent(low)} and ${percent(high)}.`;
  const imports = `Of ${counted(found.imported, "imported label")} among them, ${count(found.imported_mistakes)} proved wrong.`;
  return [result, interval, found.imported && imports].filter(Boolean).join(" ");
}

const details = ({ confusion, machines }, { classes }) => [
  confusionMatrix(confusion, classes),
  machines
    .filter(({ judged }) => judged)
    .map(({ name, mistakes, judged, low, high }) =>
      h(
        "p",
        quoted(name),
        ` got ${count(mistakes)} of ${count(judged)} wrong. Its error is between ${percent(low)} and ${percent(high)}.`,
      ),
    ),
];

/** The newest few, newest first. */
const listed = (all, entry) => all.slice(-3).reverse().map(entry);

function kept(queue, kind, found, statement, actions) {
  const { name, number, created_at, superseded } = found;
  const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  const file = new File([JSON.stringify(found, null, 2)], `${queue.name}-${kind}-${number}.json`);
  return h(
    "div.guarantee",
    h("p", h("strong", quoted(name)), h("span.soft", ` · ${day(created_at)}`)),
    superseded && h("p", h("span.tag", `Superseded on ${day(superseded.at)}`), ` ${superseded.reason}`),
    h("div.stack.tight", { class: superseded && "soft" }, statement),
    h(
      "div.row",
      actions,
      !isSearch(queue) && button("Its model", () => download(queue, `/${kind}s/${number}/model`), SMALL),
      button("Report", () => save(file), SMALL),
    ),
  );
}

function begin(queue, done) {
  const [{ budget }, price] = [queue.settings, labelPrice(queue)];
  const unpriced = isDoubleChecked(queue)
    ? "They take several paid answers each"
    : "They are paid for like any label";
  const cost = price ? `They cost ${priceText(price)} each` : unpriced;
  const hint = budget === null ? cost : `${cost}, and raise the budget if it has no room`;
  const fields = [
    field("Random items to label", numberInput("labels", 200, { min: 1, max: 10_000, isWhole: true }), hint),
    field("Name", textInput("name", { required: false, placeholder: "Optional" })),
  ];
  ask("Audit the model", fields, {
    action: "Start the audit",
    submit: ({ labels, name }) =>
      post(queuePath(queue.name, "/audit"), { labels, name: name.trim() || null }).then(done),
  });
}

function cancel(queue, done) {
  ask(
    "Cancel this audit?",
    h("p", "It will give no result. The answers so far are kept, and train the model."),
    {
      action: "Cancel the audit",
      tone: "danger",
      submit: () => remove(queuePath(queue.name, "/audit")).then(done),
    },
  );
}
