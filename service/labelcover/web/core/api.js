// Calls to the public API, under one key.

import { withQuery } from "./route.js";
import { Store } from "./store.js";
import { worded } from "./wording.js";

export const ASYNC = { Prefer: "respond-async" };
export const isWorking = (job) => ["queued", "running"].includes(job.status);

const UNANSWERED = { 0: "The service does not answer.", 413: "A proxy in front of the service refuses so large a request." };

/** A refusal by the service or, with the status 0, no answer of its own. */
export class Problem extends Error {
  constructor(status, { detail, rejected, request_id: id, ...coded } = {}) {
    super(detail ? worded(detail, coded) + (coded.code === "internal_error" ? ` That is ${id}.` : "") : UNANSWERED[status]);
    Object.assign(this, { status, rejected, code: coded.code });
  }

  /** Whether the same request may succeed later. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** A proxy may answer with any status while the service is away. Only our JSON, or its problem's code, is the service's word. */
function problemOf(status, content) {
  if (status === 204 || (status >= 200 && status < 300 && content)) return null;
  return content?.code && content.detail ? new Problem(status, content) : new Problem(status === 413 ? status : 0);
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

  get = (path, options) => this.#send("GET", path, options);
  post = (path, body, options) => this.#send("POST", path, { body, ...options });
  put = (path, body) => this.#send("PUT", path, { body });
  patch = (path, body) => this.#send("PATCH", path, { body });
  delete = (path, options) => this.#send("DELETE", path, options);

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
    const href = URL.createObjectURL(await this.#send("GET", withQuery(path, query), { isFile: true }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async #send(method, path, { body, headers, isFile, ...options } = {}) {
    let [status, content] = [0, null];
    try {
      const response = await fetch(address(path), {
        method,
        headers: { ...this.#headers, ...(body && { "Content-Type": "application/json" }), ...headers },
        body: body && JSON.stringify(body),
        cache: "no-store",
        ...options,
      });
      content = response.ok && isFile ? await response.blob() : await response.json().catch(() => null);
      options.signal?.throwIfAborted();
      status = response.status;
    } catch (error) {
      if (error.name === "AbortError") throw error;
    }
    this.#settle(status, content);
    return content;
  }

  #settle(status, content) {
    const problem = problemOf(status, content);
    const reachable = problem?.status !== 0;
    if (reachable !== this.reachable || problem?.status === 401) {
      this.reachable = reachable;
      if (problem?.status === 401) this.refusal = problem;
      this.tell();
    }
    if (problem) throw problem;
  }
}
