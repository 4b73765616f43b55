// Every data set, with what became of it and which queues use it.

import { get } from "./lib/api.js";
import { h, update } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { live } from "./lib/live.js";
import { button, link } from "./lib/widgets.js";
import { plainly } from "./lib/wording.js";
import { deleteDataset, itemCount, kindOf, preparing } from "./parts/datasets.js";
import { queueLink } from "./parts/status.js";

export function datasetsPage(page) {
  page.root.classList.add("narrow");
  const refresh = live(page, 2, async () => {
    const [{ datasets }, { queues }] = await Promise.all([get("/v1/datasets"), get("/v1/queues")]);
    const rows = datasets.map((dataset) =>
      row(
        dataset,
        queues.filter((queue) => queue.dataset === dataset.name),
        refresh,
      ),
    );
    update(
      page.root,
      h("div.page-head", h("h1", "Data sets"), link([icon("plus"), "New queue"], "#/new")),
      rows.length ? h("ul.card.datasets", rows) : h("p.soft", "Files that you add to a new queue show here."),
    );
  });
}

function row(dataset, users, changed) {
  const { name, error } = dataset;
  return h(
    "li.file",
    h("div.badge", { class: error && "bad" }, icon(error ? "alert" : (kindOf(dataset) ?? "upload"))),
    h("div", h("strong", name), h("p.soft", facts(dataset, users))),
    !users.length &&
      button("Delete", () => deleteDataset(dataset, changed), {
        class: "small",
        "aria-label": `Delete ${name}`,
      }),
  );
}

function facts(dataset, users) {
  if (dataset.error) return `Could not be read. ${plainly(dataset.error.detail)}`;
  if (dataset.state === "preparing") return preparing(dataset);
  const links = users.map(({ name }, at) => [at ? ", " : "", h("a", { href: queueLink(name) }, name)]);
  return [itemCount(dataset), users.length ? [" · used by ", links] : " · no queue uses it"];
}
