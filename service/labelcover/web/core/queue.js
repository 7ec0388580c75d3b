// One annotator's items. A few are held ahead, so that the next is there at once, even while the service is not.

import { newId } from "./outbox.js";
import { withQuery } from "./route.js";
import { Store } from "./store.js";

const AHEAD = 10;
const MOST_AT_ONCE = 100;
const RECALLED = 20;
const [RETRY_MS, IDLE_MS] = [2000, 5000];

/** An answer as the service lists it, in the shape that it is sent in. */
export function voteOf({ status, label, labels }) {
  if (status !== "labelled") return { status };
  return labels ? { labels } : { label };
}

export class Queue extends Store {
  /** The first is on the screen. One may have the vote that was `undone`, or the one that is `standing` and under review. */
  items = [];
  /** The latest answers as `{item, vote, isEarlier}`, the last one last. Some may be of earlier sittings. */
  answers = [];
  /** All of this annotator's answers in the project. */
  count = 0;
  /** Whether the service had nothing to give once it had all votes. The last of an audit may bring more work. */
  exhausted = false;
  error = null;
  /** Each sitting has items of its own, so that another tab can neither answer them nor give them back. */
  tab = newId();
  /** While a request is out: the nodes that its answer may still list, though they have a vote here. */
  #answered = null;
  #again = false;
  #hasRecalled = false;
  #timer;
  #stopping = new AbortController();

  constructor({ api, outbox }, graph, annotator) {
    super();
    Object.assign(this, { api, outbox, graph, annotator });
  }

  /** Hold items, until the function that this returns is called or the page is closed. */
  start() {
    const { signal } = this.#stopping;
    this.outbox.addEventListener("sent", () => this.#refill(), { signal });
    addEventListener("pagehide", () => this.#giveBack(), { signal });
    this.#refill();
    return () => {
      this.#stopping.abort();
      clearTimeout(this.#timer);
      if (!this.#answered) this.#giveBack();
    };
  }

  answer(vote) {
    const [item] = this.items;
    if (!item) return;
    const stays = item.standing && vote.status === "skipped";
    if (!stays && !this.#keep(item, vote)) return;
    this.#answered?.add(item.node);
    this.items.shift();
    if (!stays) this.answers.push({ item, vote });
    if (!item.standing) this.count++;
    this.exhausted = false;
    if (!this.items.length) this.#refill();
    this.tell();
  }

  /** An earlier sitting's answer is only brought back to be looked at, so that a stray key loses no label. */
  undo() {
    if (!this.answers.length) return;
    const { item, vote, isEarlier } = this.answers.at(-1);
    if (!isEarlier && !this.#keep(item, item.standing ?? null)) return;
    this.answers.pop();
    if (isEarlier || item.standing) return this.#putFirst([{ standing: vote, ...item }]);
    this.count--;
    this.#putFirst([{ ...item, undone: vote }]);
  }

  /** Bring back some answers as the service lists them. Each stands until it gets another. */
  revisit(answers) {
    this.#putFirst(answers.map((one) => ({ node: one.node, data: one.data, standing: voteOf(one) })));
  }

  #putFirst(items) {
    this.items = [...items, ...this.items.filter(({ node }) => !items.some((one) => one.node === node))];
    this.tell();
  }

  /** A correction names no tab, since the answer that it replaces may be another one's. */
  #keep({ node, standing }, vote) {
    try {
      this.outbox.add({ ...this, tab: standing ? undefined : this.tab }, node, vote);
      return true;
    } catch {
      this.error = new Error("This browser's storage is full or blocked, so your answer was not taken.");
      this.tell();
      return false;
    }
  }

  /** Learn of earlier sittings. The list counts only if no answer was on its way meanwhile. */
  async #recall() {
    const before = this.answers.at(-1);
    const path = withQuery(`/graphs/${this.graph.id}/answers`, { annotator: this.annotator, limit: RECALLED });
    const found = await this.api.get(path).catch(() => null);
    if (!found || this.#hasRecalled || before !== this.answers.at(-1)) return;
    const earlier = found.items.filter(({ node }) => !this.answers.some(({ item }) => item.node === node));
    this.answers.unshift(...earlier.reverse().map((one) => ({ item: { node: one.node, data: one.data }, vote: voteOf(one), isEarlier: true })));
    [this.count, this.#hasRecalled] = [found.total, true];
    this.tell();
  }

  async #refill() {
    this.#again = Boolean(this.#answered);
    if (this.#again) return;
    clearTimeout(this.#timer);
    const own = this.outbox.waiting.filter((one) => one.graph.id === this.graph.id && one.annotator === this.annotator);
    const answered = (this.#answered = new Set(own.map(({ node }) => node)));
    if (!this.#hasRecalled && !own.length) this.#recall();
    try {
      const k = Math.min(AHEAD + answered.size, MOST_AT_ONCE);
      const { items } = await this.api.post(`/graphs/${this.graph.id}/next`, { annotator: this.annotator, tab: this.tab, k });
      // What someone is looking at is never taken away, even if its lease has ended. Its text may be new.
      const now = (item) => ({ ...item, data: items.find(({ node }) => node === item.node)?.data ?? item.data });
      const kept = this.items.filter((item, at) => at === 0 || item.undone || item.standing).map(now);
      for (const { node } of kept) answered.add(node);
      this.items = [...kept, ...items.filter(({ node }) => !answered.has(node))];
      [this.exhausted, this.error] = [!items.length, null];
    } catch (error) {
      this.error = error;
    }
    this.#answered = null;
    if (this.#stopping.signal.aborted) return this.#giveBack();
    this.tell();
    // With items in hand there is no polling, or a tab that was left open would hold them for ever.
    if (this.#again) this.#refill();
    else if (this.error || !this.items.length) {
      this.#timer = setTimeout(() => this.#refill(), this.error ? RETRY_MS : IDLE_MS);
    }
  }

  /** If this fails, the leases end by themselves. */
  #giveBack() {
    const path = withQuery(`/graphs/${this.graph.id}/leases`, { annotator: this.annotator, tab: this.tab });
    this.api.delete(path, { keepalive: true }).catch(() => {});
  }
}
