// An answer is written to the browser's storage before it is sent, and stays there until the server has it.

import { get, itemPath, post, Problem, queuePath } from "../lib/api.js";
import { showTrouble, sleep } from "../lib/live.js";

const WAIT_SECONDS = 2;
const SLOW_MS = (WAIT_SECONDS + 1) * 1000;
export const PATIENT = { query: { wait: WAIT_SECONDS }, seconds: WAIT_SECONDS + 10 };

const prefix = (queue, annotator) => `stopwise.outbox ${JSON.stringify([queue, annotator])} `;

/** Sends again for as long as the problem may pass. Every labelling call is safe to repeat. */
export async function insist(send, { signal, reassurance = "" } = {}) {
  const slow = setTimeout(showTrouble, SLOW_MS, "sending", `Stopwise is slow to reply. ${reassurance}`);
  try {
    for (let attempt = 0; ; attempt++) {
      try {
        return await send();
      } catch (error) {
        if (!error.passing || signal?.aborted) throw error;
        if (attempt) {
          clearTimeout(slow);
          showTrouble("sending", `${error.message} ${reassurance}`);
        }
        await sleep(Math.min(0.1 * 2 ** attempt, 3));
      }
    }
  } finally {
    clearTimeout(slow);
    showTrouble("sending", null);
  }
}

export function sendAnswer(queue, item, answer) {
  const key = prefix(queue, answer.annotator) + item.id;
  localStorage.setItem(key, JSON.stringify({ answer, seen: fingerprint(item) }));
  return settle(key, () => deliver(queue, answer));
}

/** Sends what an earlier visit left behind, and calls `report` with each refusal and its answer. */
export async function sendLeftovers(queue, annotator, report) {
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(prefix(queue, annotator)))) {
    const { answer, seen } = JSON.parse(localStorage.getItem(key)) ?? {};
    if (!answer) continue;
    await settle(key, async () => {
      // The name may since have gone to a queue of other items.
      const { item } = await insist(() => get(itemPath(queue, answer.item), { seconds: 10 }));
      if (fingerprint(item) !== seen) throw new Problem(409, { detail: "The queue now holds other items." });
      await deliver(queue, { ...answer, next: false });
    }).catch((error) => report(error, answer));
  }
}

const deliver = (queue, answer) =>
  insist(() => post(queuePath(queue, "/answers"), answer, PATIENT), {
    reassurance: "Your answer is safe in this browser.",
  });

async function settle(key, send) {
  try {
    const receipt = await send();
    localStorage.removeItem(key);
    return receipt;
  } catch (error) {
    // Refused for want of the right token, it is kept for when its annotator has signed in again.
    if (![401, 403].includes(error.status)) localStorage.removeItem(key);
    throw error;
  }
}

function fingerprint({ id, fields, text, image }) {
  let hash = 0;
  for (const character of JSON.stringify({ id, fields, text, image }))
    hash = (Math.imul(hash, 31) + character.codePointAt(0)) | 0;
  return hash;
}
