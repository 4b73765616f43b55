// Each annotator's work, accuracy and pay, and whether their answers count.

import { get, patch, queuePath } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { ago, count, counted, duration, exact, money, percent, priceText } from "../lib/format.js";
import { agrees, ask, checkbox, field, numberInput } from "../lib/forms.js";
import { button, cardHead, nameCell, quoted, table } from "../lib/widgets.js";
import { estimateCell } from "../parts/figures.js";
import { mayChange } from "../parts/stakes.js";
import { invitation, invite } from "./invitations.js";

const STOPPED = { excluded: "Excluded", inaccurate: "Stopped: often wrong", too_dear: "Stopped: too dear" };
const QUIET = { class: "quiet small" };

export function peoplePanel(page) {
  const element = h("section.card");

  async function load(queue) {
    const isAdmin = page.me.role === "admin";
    const [{ annotators }, { tokens }] = await Promise.all([
      get(queuePath(queue.name, "/annotators")),
      isAdmin ? get("/v1/tokens") : { tokens: [] },
    ]);
    const invited = tokens.filter((token) => token.queue === queue.name);
    const columns = columnsFor(queue, page);
    update(
      element,
      cardHead("Annotators", isAdmin && button("Invite", () => invite(queue, page.refresh), QUIET)),
      annotators.length
        ? table(
            "Annotators",
            Object.fromEntries(columns),
            annotators.map((annotator) => columns.map(([, , cell]) => cell(annotator))),
          )
        : h("p.soft", "Nobody has labelled yet."),
      annotators.some(({ accuracy }) => accuracy) &&
        h("p", h("small", "Accuracy is estimated from others' answers and the model, with a 90% range.")),
      invited.length > 0 &&
        h(
          "ul.invited",
          invited.map((token) => invitation(token, page.refresh)),
        ),
    );
  }

  return { element, load };
}

const orDash = (value, write) => (value === null ? "–" : write(value));
const settingsOf = ({ settings: { annotators } }, name) =>
  Object.hasOwn(annotators, name) ? annotators[name] : {};

/** Each is a heading, its cells' class, and what writes an annotator's cell. */
function columnsFor(queue, { me, refresh }) {
  const { prices, gamma } = queue.settings;
  const [narrow, wide] = ["number", "number wide-only"];
  function price({ name }) {
    const own = settingsOf(queue, name).price;
    return prices ? priceText(own ?? prices.label) : `${exact(own ?? 1)} × gamma`;
  }
  const spend = ({ spent }) => (prices ? money(spent.money) : percent(spent.cost));
  const upheld = ({ agreement, checked }) =>
    orDash(agreement, (share) => [percent(share), h("small", `of ${count(checked)}`)]);
  return [
    ["Name", "", who],
    ["Answers", narrow, ({ answers }) => count(answers)],
    ["Accuracy", narrow, ({ accuracy }) => orDash(accuracy, estimateCell)],
    ["Others agree", wide, upheld],
    ["Model agrees", wide, ({ model_agreement }) => orDash(model_agreement, percent)],
    ["Skips", wide, ({ skips }) => count(skips)],
    ["Time each", wide, ({ seconds_per_label }) => orDash(seconds_per_label, duration)],
    (prices || gamma) && ["Price", wide, price],
    (prices || gamma) && ["Spent", narrow, spend],
    ["Last seen", wide, ({ last_seen }) => orDash(last_seen, ago)],
    me.role === "admin" && ["Change", "number", (annotator) => actions(queue, annotator, refresh)],
  ].filter(Boolean);
}

function who({ name, kind, trusted, stopped }) {
  const notes = [kind === "machine" && "Machine", trusted && "Trusted", stopped && STOPPED[stopped.reason]];
  return [nameCell(name), h("small", { title: stopped?.detail }, notes.filter(Boolean).join(" · "))];
}

function actions(queue, annotator, done) {
  const action = (verb, act) =>
    button(verb, () => act(queue, annotator, done), { ...QUIET, "aria-label": `${verb} ${annotator.name}` });
  const hasTerms = queue.gamma || (annotator.kind === "person" && queue.settings.answers_per_item !== 1);
  return h(
    "div.row.end.actions",
    Boolean(hasTerms) && action("Edit", edit),
    action(annotator.excluded ? "Include" : "Exclude", setExcluded),
  );
}

/** No guarantee rests on somebody who has given no answer. */
const mayRecount = (queue, { kind, answers }) =>
  !answers || mayChange(queue.name, kind === "machine" ? "machines" : "people");

const change = (queue, name, fields) => patch(queuePath(queue.name), { annotators: { [name]: fields } });

async function setExcluded(queue, annotator, done) {
  const { name, answers, excluded } = annotator;
  const effect = h(
    "p",
    quoted(name),
    ` will get no more items, and their ${counted(answers, "answer")} will count for nothing. `,
    "What they were paid stays spent. You can include them again.",
  );
  if (!excluded && !(await agrees("Exclude this annotator?", effect, "Exclude"))) return;
  if (!(await mayRecount(queue, annotator))) return;
  await change(queue, name, { excluded: !excluded });
  done();
}

function edit(queue, annotator, done) {
  const { name, kind, trusted: wasTrusted } = annotator;
  const { prices, answers_per_item } = queue.settings;
  const before = settingsOf(queue, name).price ?? null;
  const mayTrust = kind === "person" && answers_per_item !== 1;
  const fields = [
    Boolean(queue.gamma) &&
      field(
        prices ? "Price of an answer" : "Price of an answer, as a multiple of gamma",
        numberInput("price", before, {
          required: false,
          placeholder: prices ? priceText(prices.label) : "1",
        }),
        "Blank for the queue's price. Earlier answers keep theirs.",
      ),
    mayTrust && checkbox("trusted", "Trusted: their answer settles an item", { checked: wasTrusted }),
  ];
  ask(`Terms of ${name}`, fields, {
    action: "Save",
    async submit({ price = before, trusted }) {
      const isTrustChanged = mayTrust && Boolean(trusted) !== wasTrusted;
      if (!(await (isTrustChanged ? mayRecount(queue, annotator) : mayChange(queue.name, "reopening"))))
        return;
      return change(queue, name, {
        ...(price !== before && { price }),
        ...(isTrustChanged && { trusted: !wasTrusted }),
      });
    },
    done,
  });
}
