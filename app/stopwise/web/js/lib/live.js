// Keeps a page up to date.

import { Problem } from "./api.js";
import { h, update } from "./dom.js";

/** Ends early if `signal` aborts. */
export function sleep(seconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : seconds * 1000);
    signal?.addEventListener("abort", wake);
  });
}

/**
 * Runs `work` now, and again `seconds` after each run while the tab is in view, until the page is left.
 * A passing problem shows a banner, and any other ends the page. Gives a function that asks for a run at once.
 */
export function live({ signal, fail }, seconds, work) {
  let rest;
  const hurry = () => rest.abort();
  (async () => {
    while (!signal.aborted) {
      rest = new AbortController();
      try {
        await work();
        showTrouble(null);
      } catch (error) {
        if (!(error instanceof Problem && error.passing)) return fail(error);
        if (!signal.aborted) showTrouble(error);
      }
      do await sleep(seconds, rest.signal);
      while (document.hidden && !rest.signal.aborted);
    }
  })();
  document.addEventListener("visibilitychange", hurry, { signal });
  signal.addEventListener("abort", hurry);
  return hurry;
}

export function showTrouble(problem) {
  update(document.getElementById("trouble"), problem && h("p", problem.message, " Trying again…"));
}
