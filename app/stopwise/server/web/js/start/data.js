// The first step: a file is dropped, uploaded and read, or an earlier data set is picked.

import { datasetPath, get, remove, sendFile } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { duration, percent } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { sleep } from "../lib/live.js";
import { busyMeter, button, explain, meter, notice, quoted } from "../lib/widgets.js";
import { plainly } from "../lib/wording.js";
import { preparing } from "../parts/datasets.js";
import { draft, keepDraft } from "./draft.js";
import {
  knownLabels,
  machineColumns,
  namedColumns,
  optionsOf,
  readingOptions,
  suggestions,
  useControl,
} from "./options.js";
import { columnTable, summary, warnings } from "./report.js";
import { acceptDrops, dropZone, earlierList, pickFile } from "./sources.js";

const PAUSE_MS = 500;
const STALLED_SECONDS = 15;

/** A name that the API takes and that is not in `taken`. */
export function freeName(wanted, taken) {
  const plain = wanted.normalize("NFKD").replace(/\p{M}/gu, "");
  const stem =
    plain
      .replace(/[^A-Za-z0-9._-]+/g, "-")
      .replace(/^[._-]+|[._-]+$/g, "")
      .slice(0, 90) || "data";
  let name = stem;
  for (let copy = 2; taken.some((other) => other.name === name); copy++) name = `${stem}-${copy}`;
  return name;
}

/**
 * Calls `chosen` with null whenever there is no data set, and with the data set once it is ready.
 * With it comes a function that edits the options and reads the file again.
 */
export function dataStep(page, chosen) {
  const element = h("div.stack");
  let attempt = new AbortController();
  /** The data set that this page uploaded and no queue uses yet. It goes when another replaces it. */
  let unused = null;
  /** Uploads and deletions run one at a time, so that none overtakes another. */
  let work = Promise.resolve();
  let pause;
  /** The control last used, which gets the focus back when the file has been read again. */
  let focused;

  function show(...content) {
    focused = document.activeElement.dataset.focus ?? focused;
    element.replaceChildren();
    update(element, content);
    if (document.activeElement !== document.body) return;
    [...element.querySelectorAll("[data-focus]")]
      .find((control) => control.dataset.focus === focused)
      ?.focus();
  }

  function restart(step, onFailure) {
    if (page.signal.aborted) return;
    clearTimeout(pause);
    attempt.abort();
    const signal = AbortSignal.any([(attempt = new AbortController()).signal, page.signal]);
    chosen(null);
    work = work.then(async () => {
      try {
        if (unused) await remove(datasetPath(unused)).catch(explain);
        unused = null;
        if (!signal.aborted) await step(signal);
      } catch (error) {
        if (!signal.aborted) onFailure(error);
      }
    });
  }

  const another = () => button("Use another file", offer, { class: "small" });

  function offer() {
    keepDraft({ dataset: null });
    restart(async (signal) => {
      const { datasets } = await get("/v1/datasets");
      const earlier = datasets.filter((dataset) => dataset.state !== "failed");
      if (!signal.aborted)
        show(dropZone(read), earlier.length > 0 && earlierList(earlier, ({ name }) => reuse(name)));
    }, page.fail);
  }

  /** Gives a function that says how far the work is. */
  function showProgress(name) {
    const bar = h("div.stack.tight", { role: "status" });
    show(h("div.file", h("div.badge", icon("upload")), bar, button("Cancel", offer, { class: "small" })));
    return (words, done) =>
      update(bar, h("strong", quoted(name)), done ? meter(done) : busyMeter(), h("p.soft", words));
  }

  function showReport(dataset, options, again, remark) {
    show(
      summary(dataset, another()),
      remark,
      warnings(dataset, again),
      knownLabels(options, dataset, again),
      machineColumns(options, dataset, again),
      dataset.kind !== "image" && columnTable(dataset.report, ({ name }) => useControl(options, name, again)),
      readingOptions(options, again),
    );
    chosen(dataset, again);
  }

  /** `columns` are the names that an earlier reading found. A refusal keeps them, so a choice can be undone. */
  function read(file, options = {}, columns = []) {
    /** After a pause, because arrow keys change a list at every step, and each change is an upload. */
    function again(edit) {
      options = edit(options);
      chosen(null);
      clearTimeout(pause);
      pause = setTimeout(read, PAUSE_MS, file, options, columns);
    }
    const report = showProgress(file.name);
    const onProgress = (done) =>
      done < 1 ? report(`Uploading: ${percent(done)}`, done) : report("Reading…");
    onProgress(0);
    restart(
      async (signal) => {
        unused = freeName(file.name.replace(/(\.\w{1,8}){1,2}$/, ""), (await get("/v1/datasets")).datasets);
        keepDraft({ dataset: unused, options });
        const sent = await sendFile("PUT", datasetPath(unused), file, {
          fields: options,
          onProgress,
          signal,
        }).catch((error) => {
          // A refused file is not kept, and whatever now has its name is not this page's to delete.
          if (!error.passing) unused = null;
          throw error;
        });
        const dataset = await prepared(sent, report, signal);
        if (signal.aborted) return;
        if (dataset.error) return failed(dataset.error);
        columns = dataset.kind === "image" ? [] : namesIn(dataset);
        showReport(dataset, options, again);
      },
      (error) => explain(error) && failed(error),
    );

    function failed({ code, detail }) {
      const mend = button(
        "Choose the file again",
        () => pickFile((mended) => read(mended, options, columns)),
        { class: "small" },
      );
      const listed = code === "no_usable_column" ? detail.match(/(?<=[:,] ['"]).*?(?=['"] \(\w+\))/g) : null;
      const names = [...new Set([...(listed ?? []), ...columns, ...namedColumns(options)])];
      show(
        refusal(file.name, detail, suggestions(detail, again), mend, another()),
        columnTable({ columns: names.map((name) => ({ name })) }, ({ name }) =>
          useControl(options, name, again),
        ),
        readingOptions(options, again, true),
      );
    }
  }

  /** The page does not have this data set's file, so reading it another way takes the file again. */
  function reuse(name, given) {
    const report = showProgress(name);
    restart(
      async (signal) => {
        const dataset = await prepared(await get(datasetPath(name)), report, signal);
        if (signal.aborted) return;
        if (dataset.error) return show(refusal(name, dataset.error.detail, another()));
        let options = given ?? optionsOf(dataset);
        keepDraft({ dataset: name, options });
        const choose = () =>
          pickFile((file) => read(file, options, dataset.kind === "image" ? [] : namesIn(dataset)));
        function again(edit) {
          options = edit(options);
          const ways = h(
            "div.row.ways",
            button("Choose the file again", choose, { class: "small primary" }),
            button("Leave it as it was", () => reuse(name, given), { class: "small" }),
          );
          const why = `To read it this way, Stopwise needs the file again. It becomes a new data set, beside ${name}.`;
          const remark = h("div", { role: "alert" }, notice("warn", why, ways));
          showReport(dataset, options, again, remark);
          chosen(null);
          remark.scrollIntoView({ block: "nearest" });
        }
        showReport(dataset, options, again);
      },
      (error) => (error.code === "unknown_dataset" ? offer() : page.fail(error)),
    );
  }

  acceptDrops(element, read, page.signal);
  const { dataset, options } = draft();
  if (dataset) reuse(dataset, options);
  else offer();
  return element;
}

const namesIn = ({ report }) => report.columns.map(({ name }) => name);

function refusal(name, detail, ...ways) {
  const title = h("strong", quoted(name), " could not be read");
  const content = h("div.stack.tight", title, h("p", plainly(detail)), h("div.row", ways));
  return h("div", { role: "alert" }, notice("bad", content));
}

/** `seconds` is how long the progress has stood as it is. */
function progressIn(dataset, seconds) {
  const { progress } = dataset;
  if (!progress) return `${preparing(dataset)} ${duration(seconds)} so far.`;
  if (progress.stage !== "downloading" || seconds < STALLED_SECONDS) return preparing(dataset);
  const share = preparing({ ...dataset, progress: { ...progress, seconds_left: null } });
  return `${share} It has not moved for ${duration(seconds)}. If that lasts, check that the server reaches huggingface.co.`;
}

async function prepared(dataset, report, signal) {
  let [done, since] = [dataset.progress?.done, Date.now()];
  while (dataset.state === "preparing" && !signal.aborted) {
    if (dataset.progress?.done !== done) [done, since] = [dataset.progress?.done, Date.now()];
    report(progressIn(dataset, (Date.now() - since) / 1000), done);
    try {
      dataset = await get(datasetPath(dataset.name), { query: { wait: 1 } });
    } catch (error) {
      if (!error.passing) throw error;
      await sleep(1, signal);
    }
  }
  return dataset;
}
