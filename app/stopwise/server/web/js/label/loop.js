// One annotator's round of asking and answering. It draws nothing, and tells `changed` when its state has.

import { get, post, queuePath } from "../lib/api.js";
import { sleep } from "../lib/live.js";
import { explain, quoted, toast } from "../lib/widgets.js";
import { itemView } from "../parts/item.js";
import { insist, PATIENT, sendAnswer, sendLeftovers } from "./outbox.js";

const HISTORY_PAGE = 30;
const STOP_RECHECK_SECONDS = 3;
const REFUSALS = {
  held_by_another: "The item has gone to another annotator.",
  stale_revision: "Somebody else, or another tab, has answered for that item in the meantime.",
  excluded: "This queue takes no more answers from you.",
  over_budget: "The queue's budget was used up in the meantime.",
};

const named = (label) => (label === null ? "“Can't name”" : ["“", quoted(label), "”"]);

export class Loop {
  /** The server's last query, wait or stop, an earlier answer that is open for correction, or a rest. */
  shown = { kind: "wait" };
  /** When that came on show. One wait after another counts as one. */
  since = Date.now();
  /** The element that shows `shown.item`. */
  view = null;
  /** While true, keys do nothing, so that nobody answers for an item that they have not seen. */
  busy = true;
  /** Newest first. */
  answers = [];
  total = 0;
  /** How many of this visit's answers were not stored. */
  lost = 0;
  /** What Undo takes back, newest last. Each is what was on show, and whether it was skipped. */
  #done = [];
  /** The ids of the items that were shown and still need an answer. After an undo there are two. */
  #held = new Set();
  #turn = 0;
  /** The latest step, which may still be running. */
  #step = null;

  /** `allows(entry)` may first ask whether that item's label should really change. */
  constructor(page, annotator, { changed, allows }) {
    Object.assign(this, { page, annotator, changed, allows });
  }

  get actions() {
    return this.#done.length;
  }

  get canUndo() {
    return this.#done.length > 0 || this.answers.length > 0;
  }

  get canAnswer() {
    return !this.busy && Boolean(this.shown.item);
  }

  start() {
    return this.#take(async () => {
      await sendLeftovers(this.page.name, this.annotator, (error, answer) =>
        this.#doubt(error, answer, "An earlier answer"),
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
    const { shown } = this;
    return this.#take(async () => {
      if (!(await this.allows(shown, label))) return shown;
      const receipt = await this.#store(shown, label);
      if (receipt) this.#done.push(shown);
      return receipt?.next;
    });
  }

  skip() {
    if (!this.canAnswer) return;
    const { shown } = this;
    if (shown.kind === "correction") return this.#take(async () => null);
    return this.#take(async () => {
      const { next } = await this.#post("/skips", { item: shown.item.id });
      this.#held.delete(shown.item.id);
      this.#done.push({ ...shown, isSkipped: true });
      return next;
    }, "The skip");
  }

  /** Takes back the last action of this visit, and after those the newest answer. */
  undo() {
    if (!this.busy && this.canUndo) return this.#take(() => this.#undoLast(), "The undo");
  }

  /** Goes back to when there were that many `actions`, even if an answer is still on its way. */
  undoSince(actions) {
    const running = this.#step;
    return this.#take(async () => {
      await running;
      const undone = this.#done.slice(actions);
      let reply = null;
      for (let left = undone.length; left > 0; left--) reply = await this.#undoLast();
      return undone[0]?.kind === "correction"
        ? { ...this.#entry(undone[0].item.id), kind: "correction" }
        : reply;
    }, "The undo");
  }

  async #undoLast() {
    const last = this.#done.at(-1) ?? { item: this.answers[0].item };
    const entry = this.#entry(last.item.id);
    if (!last.isSkipped && entry && !(await this.allows(entry))) return this.shown.item && this.shown;
    this.#done.pop();
    if (last.isSkipped) return this.#unskip(last);
    if (!entry) return toast("That answer has been taken back already.");
    return last.kind === "correction" ? this.#revert(entry, last.label) : this.#withdraw(entry);
  }

  /** The server takes an answer to a skipped item, so it is enough to show it again. */
  async #unskip(query) {
    await this.#post("/releases");
    toast("Took back your skip.");
    return { ...query, isSkipped: false };
  }

  async #revert(entry, label) {
    const receipt = await this.#store(entry, label);
    if (receipt) toast(["Took back your correction. The answer is ", named(label), " again."]);
    return receipt?.next;
  }

  async #withdraw(entry) {
    const { next } = await this.#post("/undos", { item: entry.item.id, revision: entry.revision });
    toast(["Took back your answer ", named(entry.label), "."]);
    this.answers = this.answers.filter((other) => other !== entry);
    this.total--;
    if (this.answers.length < Math.min(this.total, HISTORY_PAGE / 2)) await this.loadHistory();
    return next;
  }

  /** Gives the receipt, or nothing if the answer was not stored. */
  async #store({ item, revision, isAudited }, label) {
    const unnameable = label === null;
    const answer = { annotator: this.annotator, item: item.id, revision, label, unnameable };
    let receipt;
    this.#held.delete(item.id);
    try {
      receipt = await sendAnswer(this.page.name, item, answer);
    } catch (error) {
      return (await this.#doubt(error, answer, "That answer")) && {};
    }
    const old = this.#entry(item.id);
    const entry = { item, label, unnameable, revision: receipt.revision, isAudited };
    if (old) {
      this.answers = this.answers.map((other) => (other === old ? entry : other));
    } else {
      this.answers = [entry, ...this.answers].slice(0, Math.max(this.answers.length, HISTORY_PAGE));
      this.total++;
    }
    return receipt;
  }

  #entry(id) {
    return this.answers.find(({ item }) => item.id === id);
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

  /** Gives back this page's items, and none that another tab is working on. This works while the page closes. */
  release() {
    const { annotator, page } = this;
    for (const item of this.#held)
      post(queuePath(page.name, "/releases"), { annotator, item }, { keepalive: true }).catch(explain);
    this.#held.clear();
  }

  /** Takes no item until `refresh`. */
  rest() {
    this.#turn++;
    this.release();
    Object.assign(this, { shown: { kind: "rest" }, view: null, busy: false });
    this.changed();
  }

  /** Runs one step, shows what it gives, and asks until there is an item. A later step ends this one. */
  async #take(step, subject) {
    const turn = ++this.#turn;
    const current = () => turn === this.#turn && !this.page.signal.aborted;
    this.busy = true;
    this.changed();
    try {
      this.#step = step();
      let reply = await this.#step.catch(async (error) => {
        if (!subject) throw error;
        // An item that is no longer held needs no skipping.
        if (error.code !== "not_held") this.#refused(error, subject);
        await this.loadHistory();
      });
      while (current()) {
        reply ||= await this.#post("/next");
        if (reply.kind === "query") this.#held.add(reply.item.id);
        if (this.page.signal.aborted) return this.release();
        const view = reply.item && (await insist(() => itemView(reply.item), this.page));
        if (!current()) return;
        if (reply.kind !== "wait" || this.shown.kind !== "wait") this.since = Date.now();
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

  /** Whether a refused answer is stored all the same, as when the reply to an earlier try was lost. */
  async #doubt(error, { item, label }, subject) {
    if (error.status === 401) throw error;
    await this.loadHistory();
    if (this.#entry(item)?.label === label) return true;
    this.lost++;
    this.#refused(error, subject);
  }

  #refused(error, subject) {
    if (error.status === 401) throw error;
    toast(`${subject} was not stored. ${REFUSALS[error.code] ?? explain(error)}`, "bad");
  }
}
