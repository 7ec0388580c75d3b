// Who labels, and how well they agree.

import { count, counted, percent, range, when } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { projectLink, withQuery } from "../../core/route.js";
import { warningsOf } from "../../core/wording.js";
import { Act } from "../../parts/forms.js";
import { Card, Table, Tag, View } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";
import { Invitations } from "./invitations.js";
import { QueueSettings } from "./queue-settings.js";

export function Team({ graph }) {
  const queue = useGet(`/graphs/${graph.id}/queue`, {}, 5000);
  const team = useGet(`/graphs/${graph.id}/annotators`, {}, 15_000);
  return html`
    <${View} title="Team">
      <${Card} title="Invitations" about="An annotator's link lets them label this project under their name, and nothing else.">
        <${Invitations} graph=${graph} />
      <//>
      <${Card} title="Annotators"><${Loaded} from=${team}>${(data) => html`<${Annotators} graph=${graph} team=${data} />`}<//><//>
      <${Card} title="Queue" about="What annotators get next. Open audits and conflicts always come first.">
        <${Loaded} from=${queue}>${(data) => html`
          <${QueueSettings} graph=${graph} queue=${data} onSaved=${queue.reload} />
          ${data.leases.length > 0 && html`<${Leases} graph=${graph} leases=${data.leases} onFreed=${queue.reload} />`}`}
        <//>
      <//>
    <//>`;
}

function Annotators({ graph, team }) {
  if (!team.items.length) return html`<p class="muted">Nobody has voted yet.</p>`;
  const columns = {
    Name: ({ name, kind }) => html`<a href=${projectLink(graph.id, "labels", { annotator: name })}>${name}</a> ${kind === "model" && html`<${Tag}>model<//>`}`,
    Votes: ({ votes }) => count(votes),
    Skips: ({ skips }) => count(skips),
    "Shared with others": ({ shared }) => count(shared),
    Agreement: ({ agreement }) => (agreement === null ? "–" : percent(agreement)),
    "Likely right": ({ reliability, interval }) => (reliability === null ? "–" : html`${percent(reliability)} <small>${interval && range(interval)}</small>`),
  };
  return html`
    <${Table} label="Annotators" rows=${team.items} columns=${columns} tall />
    ${team.alpha !== null && html`
      <p>The team's agreement on ${counted(team.shared, "shared item")} is <b>${team.alpha.toFixed(2)}</b>, where 1 is full agreement and 0 is chance (Krippendorff's alpha).</p>`}
    ${warningsOf(team).map((warning) => html`<small>${warning}</small>`)}`;
}

function Leases({ graph, leases, onFreed }) {
  const { api } = useSession();
  const rows = [...Map.groupBy(leases, ({ annotator }) => annotator)].map(([name, held]) => ({ name, held }));
  const free = (annotator) => api.delete(withQuery(`/graphs/${graph.id}/leases`, { annotator }));
  const columns = {
    "At work": ({ name }) => name,
    Holds: ({ held }) => counted(held.length, "item"),
    Until: ({ held }) => when(held.at(-1).until),
    Actions: ({ name }) => html`<${Act} class="small" aria-label="Free the items of ${name}" act=${() => free(name)} then=${onFreed}>Free<//>`,
  };
  return html`<${Table} label="Who holds items" rows=${rows} rowKey="name" columns=${columns} />`;
}
