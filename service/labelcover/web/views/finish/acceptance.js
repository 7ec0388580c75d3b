// Where one acceptance stands.

import { count, counted, percent, toPercentage, when } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { warningsOf } from "../../core/wording.js";
import { Confirm } from "../../parts/dialog.js";
import { Act } from "../../parts/forms.js";
import { Card, Figures } from "../../parts/layout.js";
import { Note, Progress, Warnings } from "../../parts/notices.js";

export function Acceptance({ graph, acceptance, onWithdrawn }) {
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
    ${isDecided && html`<a class="button" href=${projectLink(graph.id, "finish", { new: 1 })}>Try another</a>`}
    <${Confirm} button="Withdraw" title="Withdraw this acceptance?" act=${withdraw} then=${onWithdrawn}>
      Nothing stays accepted. The audit's labels stay, and the next run learns from them. A later promise will say that there were several tries.
    <//>`;
  const among = acceptance.scope === "dataset" ? "the whole data set" : "the accepted predictions";
  const goal = `The goal: at most ${toPercentage(acceptance.max_error)}% errors among ${among}, with ${toPercentage(acceptance.confidence)}% confidence.`;
  const title = !isDecided ? "The audit is under way" : !accepted ? "Nothing could be accepted" : remaining ? "Predictions are accepted" : "Every item has its label";
  const left = isDecided ? remaining : open;
  const onwards = queue.data?.acceptance === id
    ? html`<a class="button primary" href=${projectLink(graph.id, "label")}>${isDecided ? `Label the other ${count(left)}` : "Label the audit"}</a>`
    : html`<${Act} class="primary" act=${() => api.put(path, { acceptance: id })} then=${queue.reload}>Have the queue serve what is left<//>`;
  const figures = {
    Accepted: accepted,
    "Left for people": remaining,
    "Errors in the audit": isDecided && `${count(acceptance.errors)} of ${count(size)}`,
    "Least sure accepted": acceptance.threshold !== null && percent(acceptance.threshold),
  };
  return html`
    <${Card} title=${title} about=${goal} actions=${actions}>
      ${isDecided
        ? html`<${Note} kind=${accepted ? "good" : "warning"}><p class="promise">${acceptance.promise}</p><//><${Figures} items=${figures} />`
        : html`<${Progress} label="${count(size - open)} of ${counted(size, "item")} labelled." share=${(size - open) / size} />`}
      <${Warnings} items=${[...warningsOf(acceptance), ...acceptance.reopened.slice(-3).map(({ at, reason }) => `Reopened on ${when(at)}: ${reason}`)]} />
      ${left > 0 && queue.data && html`
        <div class="row">
          ${onwards}
          ${!isDecided && html`<a href=${projectLink(graph.id, "picks", { id: acceptance.recommendation_id })}>See the audit's items</a>`}
        </div>`}
    <//>`;
}
