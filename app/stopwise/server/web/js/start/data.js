// The first step: a file is dropped, uploaded and read, or an earlier data set is picked.

import { datasetPath, get, remove, sendFile } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { duration, percent } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { sleep } from "../lib/live.js";
import { button, explain, meter, notice, quoted } from "../lib/widgets.js";
import { knownLabels, readingOptions, suggestions, useControl } from "./options.js";
import { columnTable, summary, warnings } from "./report.js";
import { acceptDrops, dropZone, earlierList } from "./sources.js";

const PAUSE_MS = 500;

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

/** Calls `chosen` with the data set once it is ready, and with null whenever there is none. */
export function dataStep(page, chosen) {
  const element = h("div.stack");
  let attempt = new AbortController();
  /** The data set that this page uploaded and no queue uses yet. It goes when another replaces it. */
  let draft = null;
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
        if (draft) await remove(datasetPath(draft)).catch(explain);
        draft = null;
        if (!signal.aborted) await step(signal);
      } catch (error) {
        if (!signal.aborted) onFailure(error);
      }
    });
  }

  function offer() {
    restart(async (signal) => {
      const { datasets } = await get("/v1/datasets");
      const earlier = datasets.filter((dataset) => dataset.state !== "failed");
      if (!signal.aborted) show(dropZone(read), earlier.length > 0 && earlierList(earlier, reuse, offer));
    }, page.fail);
  }

  function read(file, options = {}) {
    /** After a pause, because arrow keys change a list at every step, and each change is an upload. */
    function again(edit) {
      options = edit(options);
      chosen(null);
      clearTimeout(pause);
      pause = setTimeout(read, PAUSE_MS, file, options);
    }
    const [bar, cancel] = [
      h("div.stack.tight", { role: "status" }),
      button("Cancel", offer, { class: "small" }),
    ];
    show(h("div.file", h("div.badge", icon("upload")), bar, cancel));
    const report = (words, done) =>
      update(bar, h("strong", quoted(file.name)), meter(done), h("p.soft", words));
    const onProgress = (done) => report(done < 1 ? `Uploading: ${percent(done)}` : "Reading…", done);
    onProgress(0);
    restart(
      async (signal) => {
        draft = freeName(file.name.replace(/(\.\w{1,8}){1,2}$/, ""), (await get("/v1/datasets")).datasets);
        const sent = await sendFile("PUT", datasetPath(draft), file, {
          fields: options,
          onProgress,
          signal,
        }).catch((error) => {
          // A refused file is not kept, and whatever now has its name is not this page's to delete.
          if (!error.passing) draft = null;
          throw error;
        });
        const dataset = await prepared(sent, report, signal);
        if (signal.aborted) return;
        if (dataset.error) return failed(dataset.error.detail);
        show(
          summary(dataset, button("Use another file", offer, { class: "small" })),
          warnings(dataset),
          knownLabels(options, dataset, again),
          dataset.kind !== "image" &&
            columnTable(dataset.report, ({ name }) => useControl(options, name, again)),
          readingOptions(options, again),
        );
        chosen(dataset);
      },
      (error) => failed(explain(error)),
    );

    function failed(detail) {
      const ways = h(
        "div.row",
        suggestions(detail, options, again),
        button("Use another file", offer, { class: "small" }),
      );
      const title = h("strong", quoted(file.name), " could not be read");
      show(
        h("div", { role: "alert" }, notice("bad", h("div.stack.tight", title, h("p", detail), ways))),
        readingOptions(options, again, true),
      );
    }
  }

  function reuse(earlier) {
    restart(async (signal) => {
      const report = (words, done) =>
        update(element, h("strong", earlier.name), meter(done), h("p.soft", words));
      const dataset = await prepared(earlier, report, signal);
      if (signal.aborted) return;
      const other = button("Use another file", offer, { class: "small" });
      if (dataset.error) return show(notice("bad", dataset.error.detail), h("div.row", other));
      show(summary(dataset, other), warnings(dataset), columnTable(dataset.report));
      chosen(dataset);
    }, page.fail);
  }

  acceptDrops(element, read, page.signal);
  offer();
  return element;
}

async function prepared(dataset, report, signal) {
  while (dataset.state === "preparing" && !signal.aborted) {
    const { done = 0, seconds_left: left } = dataset.progress ?? {};
    report(
      dataset.notice?.detail ??
        (done ? `Preparing: ${percent(done)}${left ? `, about ${duration(left)} left` : ""}` : "Preparing…"),
      done,
    );
    try {
      dataset = await get(datasetPath(dataset.name), { query: { wait: 1 } });
    } catch (error) {
      if (!error.passing) throw error;
      await sleep(1, signal);
    }
  }
  return dataset;
}
