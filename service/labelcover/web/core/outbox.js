// Votes on their way to the service. Each is written to the browser's storage first, and removed only once the service
// has answered. Its id is its Idempotency-Key, so it counts once however often it is sent.

import { withQuery } from "./route.js";
import { Store } from "./store.js";

const RETRY_MS = 2000;
const PATIENCE_MS = 20_000;

/** `crypto.randomUUID` is missing on plain HTTP. */
export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** An entry is `{id, order, graph, annotator, tab, node, vote, refusal}`. Without a `vote`, it retracts one. */
export class Outbox extends Store {
  /** Whether the last try failed. */
  stuck = false;
  #api;
  #prefix;
  #sending = false;

  /** Tabs share an outbox if they have the same rights. A new invitation sends what a revoked one left. */
  constructor(api, me) {
    super();
    this.#api = api;
    this.#prefix = `unsent ${JSON.stringify([location.pathname, me.workspace, me.graph_id, me.annotator])} `;
  }

  /** Oldest first. Each has a key of its own, so that two tabs never write over each other. */
  get entries() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    const entries = keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
    return entries.sort((a, b) => a.order - b.order);
  }

  get waiting() {
    return this.entries.filter((entry) => !entry.refusal);
  }

  /** Keep sending, until the function that this returns is called. */
  start() {
    const stopping = new AbortController();
    const { signal } = stopping;
    const timer = setInterval(() => this.#flush(), RETRY_MS);
    addEventListener("online", () => this.#flush(), { signal });
    addEventListener("storage", () => this.tell(), { signal });
    this.#flush();
    return () => {
      clearInterval(timer);
      stopping.abort();
    };
  }

  add({ graph, annotator, tab }, node, vote) {
    const { entries } = this;
    const order = Math.max(Date.now(), (entries.at(-1)?.order ?? 0) + 1);
    this.#write({ id: newId(), order, graph: { id: graph.id, name: graph.name }, annotator, tab, node, vote });
    for (const old of entries) {
      if (old.refusal && old.graph.id === graph.id && old.node === node) this.discard(old);
    }
    this.#flush();
  }

  /** Send a refused one again, as after the class list has been mended. */
  retry(entry) {
    this.add(entry, entry.node, entry.vote);
  }

  discard(entry) {
    localStorage.removeItem(this.#prefix + entry.id);
    this.tell();
  }

  #write(entry) {
    localStorage.setItem(this.#prefix + entry.id, JSON.stringify(entry));
    this.tell();
  }

  async #flush() {
    if (this.#sending || this.#api.refusal || !this.waiting.length) return;
    this.#sending = true;
    const drain = () => this.#drain();
    try {
      await (navigator.locks?.request(this.#prefix, drain) ?? drain());
    } finally {
      this.#sending = false;
      this.tell();
    }
  }

  /** One at a time, so that a vote, its undoing and its correction arrive in that order. */
  async #drain() {
    for (let entry; (entry = this.waiting[0]); ) {
      try {
        await this.#send(entry);
        this.discard(entry);
      } catch (error) {
        this.stuck = error.passing || error.status === 401;
        if (this.stuck) return;
        if (!entry.vote && error.status === 404) this.discard(entry);
        else this.#write({ ...entry, refusal: error.rejected?.[0]?.reason ?? error.message });
      }
      this.stuck = false;
      this.tell("sent");
    }
  }

  #send({ id, graph, annotator, tab, node, vote }) {
    const [path, signal] = [`/graphs/${graph.id}/labels`, AbortSignal.timeout(PATIENCE_MS)];
    if (!vote) return this.#api.delete(withQuery(path, { node, annotator, tab }), { signal });
    const headers = { "Idempotency-Key": id };
    return this.#api.post(path, { labels: [{ node, annotator, ...vote }], tab }, { headers, signal });
  }
}
