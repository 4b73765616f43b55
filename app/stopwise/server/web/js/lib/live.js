// Keeps a page up to date.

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
        showTrouble("looking", null);
      } catch (error) {
        if (!error.passing) return fail(error);
        if (!signal.aborted) showTrouble("looking", error.message);
      }
      do await sleep(seconds, rest.signal);
      while (document.hidden && !rest.signal.aborted);
    }
  })();
  document.addEventListener("visibilitychange", hurry, { signal });
  signal.addEventListener("abort", hurry);
  return hurry;
}

const troubles = { sending: null, looking: null };

/** Shows a banner, or with null takes it away. Trouble in sending matters more than trouble in looking. */
export function showTrouble(kind, message) {
  troubles[kind] = message;
  const worst = troubles.sending ?? troubles.looking;
  update(document.getElementById("trouble"), worst && h("p", worst, " Trying again…"));
}
