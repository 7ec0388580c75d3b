// Calls to the public API, under one key.

import { withQuery } from "./route.js";
import { Store } from "./store.js";
import { worded } from "./wording.js";

export const ASYNC = { Prefer: "respond-async" };
export const isWorking = (job) => ["queued", "running"].includes(job.status);

/** A refusal by the service or, with the status 0, no answer. */
export class Problem extends Error {
  constructor(status, { detail, rejected, request_id: id, ...coded } = {}) {
    const fallback = status ? `The service answered with the error ${status}.` : "The service does not answer.";
    super(detail ? worded(detail, coded) + (coded.code === "internal_error" ? ` That is ${id}.` : "") : fallback);
    Object.assign(this, { status, rejected });
  }

  /** Whether the same request may succeed later. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** The service may be under a path prefix, which is then the page's own. */
const address = (path) => new URL(path.slice(1), document.baseURI);

/** The browser cannot send a file that has changed since it was chosen, and reports that as a network error. */
async function checkUnchanged(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(`${file.name} has changed on disk since you chose it. Choose it again.`);
  }
}

export class Api extends Store {
  reachable = true;
  /** Why the key was refused, if it was. */
  refusal = null;
  #headers;

  constructor(key) {
    super();
    this.#headers = key ? { Authorization: `Bearer ${key}` } : {};
  }

  get = (path, options) => this.#json("GET", path, options);
  post = (path, body, options) => this.#json("POST", path, { body, ...options });
  put = (path, body) => this.#json("PUT", path, { body });
  patch = (path, body) => this.#json("PATCH", path, { body });
  delete = (path, options) => this.#json("DELETE", path, options);

  /** Send a form with files. Unlike fetch, XMLHttpRequest tells how much has gone. */
  async upload(method, path, fields, { headers, onProgress, signal } = {}) {
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) {
      if (value instanceof File) await checkUnchanged(value);
      if (value) form.append(name, value);
    }
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(method, address(path));
    request.responseType = "json";
    for (const header of Object.entries({ ...this.#headers, ...headers })) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    signal?.addEventListener("abort", () => request.abort());
    await new Promise((resolve) => {
      request.onloadend = resolve;
      request.send(form);
    });
    signal?.throwIfAborted();
    this.#settle(request.status, request.response);
    return request.response;
  }

  /** Through a request of our own, since a plain link could not carry the key. */
  async download(path, query, name) {
    const href = URL.createObjectURL(await this.#send("GET", withQuery(path, query)));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async #json(...request) {
    const content = await this.#send(...request);
    return content.size ? JSON.parse(await content.text()) : null;
  }

  async #send(method, path, { body, headers, ...options } = {}) {
    let [status, content] = [0, null];
    try {
      const response = await fetch(address(path), {
        method,
        headers: { ...this.#headers, ...(body && { "Content-Type": "application/json" }), ...headers },
        body: body && JSON.stringify(body),
        cache: "no-store",
        ...options,
      });
      content = response.ok ? await response.blob() : await response.json().catch(() => null);
      status = response.status;
    } catch (error) {
      if (error.name === "AbortError") throw error;
    }
    this.#settle(status, content);
    return content;
  }

  #settle(status, content) {
    const problem = status >= 200 && status < 300 ? null : new Problem(status, content ?? {});
    const reachable = ![0, 502, 504].includes(status);
    if (reachable !== this.reachable || status === 401) {
      this.reachable = reachable;
      if (status === 401) this.refusal = problem;
      this.tell();
    }
    if (problem) throw problem;
  }
}
