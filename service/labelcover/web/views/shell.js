// What is around every view: who is here, whether the service answers, and what it has not got yet.

import { viewHref } from "../core/drafts.js";
import { counted, verdict } from "../core/format.js";
import { html } from "../core/preact.js";
import { link } from "../core/route.js";
import { useStore } from "../core/store.js";
import { Note } from "../parts/notices.js";

export function Shell({ session, onForget, children }) {
  const me = session?.me;
  const isLead = me && !me.annotator;
  const brand = html`<img src="web/icon.svg" alt="" width="26" height="26" /><span>labelcover</span>`;
  return html`
    <header>
      ${isLead ? html`<a class="brand" href=${link("/")} aria-label="labelcover">${brand}</a>` : html`<span class="brand">${brand}</span>`}
      ${isLead && html`<a href=${link("/")}>Projects</a><a class="wide-only" href="docs">API</a>`}
      <span class="who">${me && html`${isLead ? "Workspace" : "Labelling as"} <b>${me.annotator ?? me.workspace}</b>`}</span>
      ${onForget && html`<button class="quiet" onClick=${() => onForget(null)}>Sign out</button>`}
    </header>
    ${session && html`<${Connection} session=${session} /><${Unsaved} drafts=${session.drafts} />`}
    ${children}`;
}

function Unsaved({ drafts }) {
  const left = [...useStore(drafts).entries].filter(([key]) => !key.startsWith(`${viewHref()} `));
  const note = ([key, { what, href }]) => html`
    <${Note} key=${key} kind="warning">
      ${`You have not saved the ${what} that you typed. `}<a href=${href}>Go back to them</a> <button class="small" onClick=${() => drafts.set(key, null)}>Discard</button>
    <//>`;
  return left.length > 0 && html`<aside class="unsaved" aria-label="Unsaved changes">${left.map(note)}</aside>`;
}

function Connection({ session }) {
  const [api, outbox] = [useStore(session.api), useStore(session.outbox)];
  const unsent = outbox.stuck ? outbox.waiting : [];
  const projects = [...new Set(unsent.map(({ graph }) => graph.name))].join(", ");
  const refused = (entry) => html`
    <${Note} key=${entry.id} kind="error">
      ${`“${entry.vote ? verdict(entry.vote) : "Undo"}” for ${entry.node} in ${entry.graph.name} was refused: ${entry.refusal} `}
      <button class="small" onClick=${() => outbox.retry(entry)}>Send again</button> <button class="small" onClick=${() => outbox.discard(entry)}>Dismiss</button>
    <//>`;
  return html`
    <aside class="connection" aria-label="Connection" aria-live="polite">
      ${unsent.length > 0
        ? html`<${Note} kind="warning"><b>${counted(unsent.length, "answer")} unsent</b>, for ${projects}. Kept in this browser, and sent as soon as the service answers.<//>`
        : !api.reachable && html`<${Note} kind="warning">The service does not answer, so what you see may be out of date.<//>`}
      ${outbox.entries.filter(({ refusal }) => refusal).map(refused)}
    </aside>`;
}
