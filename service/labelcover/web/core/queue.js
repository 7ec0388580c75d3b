// One annotator's items. A few are held ahead, so that the next is there at once, even while the service is not.

import { newId } from "./outbox.js";
import { withQuery } from "./route.js";
import { Store } from "./store.js";

const AHEAD = 10;
const MOST_AT_ONCE = 100;
const [RETRY_MS, IDLE_MS] = [2000, 5000];

export class Queue extends Store {
  /** The first is on the screen. */
  items = [];
  /** This sitting's answers as `{item, vote}`, the latest last. */
  answers = [];
  /** Whether the service had nothing to give once it had all votes. The last of an audit may bring more work. */
  exhausted = false;
  error = null;
  /** Each sitting has items of its own, so that another tab can neither answer them nor give them back. */
  tab = newId();
  /** While a request is out: the nodes that its answer may still list, though they have a vote here. */
  #answered = null;
  #again = false;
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
    if (!item || !this.#keep(item.node, vote)) return;
    this.#answered?.add(item.node);
    this.exhausted = false;
    this.answers.push({ item: this.items.shift(), vote });
    if (!this.items.length) this.#refill();
    this.tell();
  }

  undo() {
    const last = this.answers.at(-1);
    if (!last || !this.#keep(last.item.node, null)) return;
    this.answers.pop();
    this.items = [{ ...last.item, undone: last.vote }, ...this.items.filter(({ node }) => node !== last.item.node)];
    this.tell();
  }

  #keep(node, vote) {
    try {
      this.outbox.add(this, node, vote);
      return true;
    } catch {
      this.error = new Error("This browser's storage is full or blocked, so your answer was not taken.");
      this.tell();
      return false;
    }
  }

  async #refill() {
    this.#again = Boolean(this.#answered);
    if (this.#again) return;
    clearTimeout(this.#timer);
    const own = this.outbox.waiting.filter((one) => one.graph.id === this.graph.id && one.annotator === this.annotator);
    const answered = (this.#answered = new Set(own.map(({ node }) => node)));
    try {
      const k = Math.min(AHEAD + answered.size, MOST_AT_ONCE);
      const { items } = await this.api.post(`/graphs/${this.graph.id}/next`, { annotator: this.annotator, tab: this.tab, k });
      // What someone is looking at is never taken away, even if its lease has ended. Its text may be new.
      const now = (item) => ({ ...item, data: items.find(({ node }) => node === item.node)?.data ?? item.data });
      const kept = this.items.filter((item, at) => at === 0 || item.undone).map(now);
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
