// Messages, and signs of work.

import { isWorking } from "../core/api.js";
import { percent } from "../core/format.js";
import { html, useLayoutEffect, useRef } from "../core/preact.js";
import { errorOf, warningsOf } from "../core/wording.js";

export const Note = ({ kind = "info", children }) => html`<div class="notice ${kind}">${children}</div>`;

export const Warnings = ({ of, items = warningsOf(of) }) => items.map((one) => html`<${Note} kind="warning">${one}<//>`);

export function Failure({ error, children }) {
  const box = useRef();
  useLayoutEffect(() => box.current?.scrollIntoView({ block: "nearest" }), [error?.message]);
  return error && html`<div class="notice error" role="alert" ref=${box}>${error.message} ${children}</div>`;
}

export const Busy = ({ children = "Loading…" }) => html`<p class="busy" role="status">${children}</p>`;

export const Empty = ({ title, children }) => html`<div class="empty"><b>${title}</b><div>${children}</div></div>`;

/** Its child is a function of the data of `from`, which is what `useAnswer` gives. */
export function Loaded({ from: { data, error }, busy, children }) {
  if (data !== undefined) return children(data);
  return error ? html`<${Failure} error=${error}>${error.passing && "Trying again…"}<//>` : html`<${Busy}>${busy}<//>`;
}

export const Progress = ({ label, share }) => html`
  <label class="progress">
    <span>${label}${share > 0 && ` ${percent(share)}`}</span>
    ${share >= 0 ? html`<progress value=${share} />` : html`<progress key="unknown" />`}
  </label>`;

/** Long work that has not succeeded. */
export function JobState({ job, doing }) {
  if (job.status === "failed") return html`<${Failure} error=${new Error(errorOf(job))} />`;
  if (!isWorking(job)) return html`<${Note}>This was cancelled.<//>`;
  return html`
    <${Progress} label=${job.status === "queued" ? "Waiting for its turn…" : `${doing}…`} share=${job.progress || undefined} />
    <${Warnings} items=${job.error ? [errorOf(job)] : []} />`;
}
