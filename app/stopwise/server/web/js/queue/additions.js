// Adding a file's items to a queue's data set.

import { datasetPath, get, sendFile } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { ask, field } from "../lib/forms.js";
import { toast } from "../lib/widgets.js";
import { mayChangeAll } from "../parts/stakes.js";

export function addItems({ dataset }, done) {
  const hint = `They join the data set ${dataset}, and so every queue on it.`;
  const picker = field(
    "A file like the first",
    h("input", { type: "file", name: "file", required: true }),
    hint,
  );
  ask("Add items", picker, {
    action: "Add",
    async submit({ file }) {
      const { queues } = await get("/v1/queues");
      if (
        !(await mayChangeAll(
          queues.filter((queue) => queue.dataset === dataset),
          "items",
        ))
      )
        return;
      const { added, items } = await sendFile("POST", datasetPath(dataset, "/items"), file);
      toast(`Added ${counted(added, "item")}, which makes ${count(items)}.`);
      done();
    },
  });
}
