// One annotator's round of asking and answering. It draws nothing, and tells `changed` when its state has.

import { get, post, queuePath } from "../lib/api.js";
import { sleep } from "../lib/live.js";
import { explain, toast } from "../lib/widgets.js";
import { itemView } from "../parts/item.js";
import { insist, PATIENT, sendAnswer, sendLeftovers } from "./outbox.js";

const HISTORY_PAGE = 30;
const STOP_RECHECK_SECONDS = 3;

export class Loop {
  /** The server's last query, wait or stop, or an earlier answer that is open for correction. */
  shown = { kind: "wait" };
  /** The element that shows `shown.item`. */
  view = null;
  /** While true, keys do nothing, so that nobody answers for an item that they have not seen. */
  busy = true;
  /** Newest first. */
  answers = [];
  total = 0;
  #turn = 0;

  constructor(page, annotator, changed) {
    Object.assign(this, { page, annotator, changed });
  }

  get canAnswer() {
    return !this.busy && Boolean(this.shown.item);
  }

  start() {
    return this.#take(async () => {
      await sendLeftovers(this.page.name, this.annotator, (error) =>
        this.#refused(error, "An earlier answer"),
      );
      await this.loadHistory();
    });
  }

  async loadHistory() {
    const query = { annotator: this.annotator, limit: Math.min(this.answers.length + HISTORY_PAGE, 10_000) };
    const list = await insist(() => get(queuePath(this.page.name, "/answers"), { query }), this.page);
    Object.assign(this, list);
    this.changed();
  }

  /** A null label says that the item cannot be named. */
  answer(label) {
    if (!this.canAnswer) return;
    const { item, revision, kind } = this.shown;
    const answer = { annotator: this.annotator, item: item.id, revision };
    return this.#take(async () => {
      const receipt = await sendAnswer(this.page.name, item, {
        ...answer,
        label,
        unnameable: label === null,
      });
      const entry = { item, label, unnameable: label === null, revision: receipt.revision };
      if (kind === "correction") {
        this.answers = this.answers.map((old) => (old.item.id === item.id ? entry : old));
      } else {
        this.answers = [entry, ...this.answers].slice(0, Math.max(this.answers.length, HISTORY_PAGE));
        this.total++;
      }
      return receipt.next;
    }, "That answer");
  }

  skip() {
    if (!this.canAnswer) return;
    if (this.shown.kind === "correction") return this.#take(async () => null);
    return this.#take(
      async () => (await this.#post("/skips", { item: this.shown.item.id })).next,
      "The skip",
    );
  }

  undo() {
    if (this.busy || !this.answers.length) return;
    const [{ item, revision }] = this.answers;
    return this.#take(async () => {
      const { next } = await this.#post("/undos", { item: item.id, revision });
      this.answers.shift();
      this.total--;
      if (!this.answers.length) await this.loadHistory();
      return next;
    }, "The undo");
  }

  correct(entry) {
    if (!this.busy) this.#take(async () => ({ ...entry, kind: "correction" }));
  }

  /** Asks again now, as after a change of settings. */
  refresh() {
    if (!this.busy && !this.shown.item) this.#take(async () => null);
  }

  /** If this fails, the answer still counts unless somebody else has taken the item. */
  renew() {
    if (this.shown.kind !== "query") return;
    const hold = { annotator: this.annotator, item: this.shown.item.id };
    post(queuePath(this.page.name, "/renewals"), hold).catch(explain);
  }

  /** Runs one step, shows what it gives, and asks until there is an item. A later step ends this one. */
  async #take(step, subject) {
    const turn = ++this.#turn;
    const current = () => turn === this.#turn && !this.page.signal.aborted;
    this.busy = true;
    this.changed();
    try {
      let reply = await step().catch(async (error) => {
        if (!subject) throw error;
        this.#refused(error, subject);
        await this.loadHistory();
      });
      while (current()) {
        reply ??= await this.#post("/next");
        const view = reply.item && (await insist(() => itemView(reply.item), this.page));
        if (!current()) return;
        Object.assign(this, { shown: reply, view, busy: false });
        this.changed();
        if (reply.item) return;
        await sleep(reply.retry_after ?? STOP_RECHECK_SECONDS, this.page.signal);
        reply = null;
      }
    } catch (error) {
      if (current()) this.page.fail(error);
    }
  }

  #post(route, body) {
    const send = () =>
      post(queuePath(this.page.name, route), { annotator: this.annotator, ...body }, PATIENT);
    return insist(send, this.page);
  }

  #refused(error, subject) {
    if (error.status === 401) throw error;
    const reasons = {
      held_by_another: "The item was left so long that it went to another annotator.",
      not_held: "The item was left so long that it went to another annotator.",
      stale_revision: "Somebody else has answered for that item in the meantime.",
    };
    toast(`${subject} was not stored. ${reasons[error.code] ?? explain(error)}`, "bad");
  }
}
