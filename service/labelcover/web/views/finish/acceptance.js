// Where one acceptance stands, and the list of all.

import { count, counted, percent, toPercentage, when } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { go, projectLink } from "../../core/route.js";
import { warningsOf, worded } from "../../core/wording.js";
import { Confirm } from "../../parts/dialog.js";
import { Act } from "../../parts/forms.js";
import { Card, Figures, Table } from "../../parts/layout.js";
import { Progress, Warnings } from "../../parts/notices.js";
import { goalOf, ThePromise } from "./standing.js";

function outcome({ state, accepted, withdrawn, audit_open: open }) {
  if (state !== "decided") return `Waits for ${counted(open, "audit item")}`;
  return withdrawn ? "Refuted" : accepted ? `${counted(accepted, "prediction")} accepted` : "Nothing accepted";
}

export function Acceptances({ items, href }) {
  const columns = {
    Started: (one) => html`<a href=${href({ acceptance: one.id })}>${when(one.created_at, "medium")}</a>`,
    "Errors allowed": (one) => `${toPercentage(one.max_error)}%`,
    Outcome: outcome,
  };
  return html`<${Card} title="Audits of a fixed size"><${Table} label="Acceptances" rows=${items} rowKey="id" columns=${columns} /><//>`;
}

export function Acceptance({ graph, acceptance, href }) {
  const { api } = useSession();
  const { id, state, accepted, remaining, audit_size: size, audit_open: open } = acceptance;
  const path = `/graphs/${graph.id}/queue`;
  const queue = useGet(path);
  const isDecided = state === "decided";

  async function withdraw() {
    const now = await api.get(path);
    if (now.acceptance === id) await api.put(path, { strategy: now.strategy });
    await api.delete(`/acceptances/${id}`);
  }
  const actions = html`
    ${isDecided && html`<a class="button" href=${href({ audit: 1 })}>Try another</a>`}
    <a class="button" href=${href({ goal: 1 })}>Let it finish by itself</a>
    <${Confirm} button="Withdraw" title="Withdraw this acceptance?" act=${withdraw} then=${() => go(href({}))}>
      Nothing stays accepted. The audit's labels stay, and the next run learns from them. A later promise will say that there were several tries.
    <//>`;
  const title = !isDecided ? "The audit is under way" : !accepted ? "Nothing could be accepted" : remaining ? "Predictions are accepted" : "Every item has its label";
  const left = isDecided ? remaining : open;
  const onwards = queue.data?.acceptance === id
    ? html`<a class="button primary" href=${projectLink(graph.id, "label")}>${isDecided ? `Label the other ${count(left)}` : "Label the audit"}</a>`
    : html`<${Act} class="primary" act=${() => api.put(path, { acceptance: id })}>Have the queue serve what is left<//>`;
  const figures = {
    Accepted: accepted,
    "Left for people": remaining,
    "Errors in the audit": isDecided && `${count(acceptance.errors)} of ${count(size)}`,
    "Least sure accepted": acceptance.threshold !== null && percent(acceptance.threshold),
  };
  return html`
    <${Card} title=${title} about="The target: ${goalOf(acceptance).toLowerCase()}" actions=${actions}>
      ${isDecided
        ? html`<${ThePromise} kind=${accepted ? "good" : "warning"} text=${acceptance.promise} /><${Figures} items=${figures} />`
        : html`<${Progress} label="${count(size - open)} of ${counted(size, "item")} labelled." share=${(size - open) / size} />`}
      <${Warnings} items=${[...warningsOf(acceptance), ...acceptance.reopened.slice(-3).map(({ at, reason }) => `Reopened on ${when(at)}: ${worded(reason)}`)]} />
      ${left > 0 && queue.data && html`
        <div class="row">
          ${onwards}
          ${!isDecided && html`<a href=${projectLink(graph.id, "picks", { id: acceptance.recommendation_id })}>See the audit's items</a>`}
        </div>`}
    <//>`;
}
