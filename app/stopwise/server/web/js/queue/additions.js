// Adding a file's items to a queue's data set.

import { datasetPath, get, sendFile } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { ask, field, mistake } from "../lib/forms.js";
import { button, toast } from "../lib/widgets.js";
import { suggested } from "../lib/wording.js";
import { fileFields } from "../parts/reading.js";
import { mayChangeAll } from "../parts/stakes.js";

export function addItems({ dataset }, done) {
  const hint = `They join the data set ${dataset}, and so every queue on it.`;
  const picker = field(
    "A file like the first",
    h("input", { type: "file", name: "file", required: true }),
    hint,
  );
  const reading = h("details", h("summary", "Reading options"), h("div.fields", fileFields({})));
  let isAgreed = false;

  async function submit({ file, ...options }) {
    const queues = (await get("/v1/queues")).queues.filter((queue) => queue.dataset === dataset);
    isAgreed ||= await mayChangeAll(queues, "items");
    if (!isAgreed) return;
    const fields = Object.fromEntries(Object.entries(options).filter(([, value]) => value));
    const { added, items } = await sendFile("POST", datasetPath(dataset, "/items"), file, { fields }).catch(
      refused,
    );
    toast(`Added ${counted(added, "item")}, which makes ${count(items)}.`);
    done();
  }

  function refused(error) {
    const { form } = picker;
    const ways = suggested(error.detail).filter(({ option }) => form.elements[option]);
    if (!ways.length) throw error;
    function retry({ option, value }) {
      const control = form.elements[option];
      control.value = option === "skip_rows" && control.value ? `${control.value},${value}` : value;
      form.requestSubmit();
    }
    const buttons = ways.map((way) => button(way.label, () => retry(way), { class: "small" }));
    throw mistake(error.message, h("div.row", buttons));
  }

  ask("Add items", [picker, reading], { action: "Add", submit });
}
