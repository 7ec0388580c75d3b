// Who labels, and how well they agree.

import { count, counted, percent, range, when } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { projectLink, withQuery } from "../../core/route.js";
import { warningsOf } from "../../core/wording.js";
import { DialogForm, Opens } from "../../parts/dialog.js";
import { Act, Check, useForm } from "../../parts/forms.js";
import { Card, Table, View } from "../../parts/layout.js";
import { Loaded, Note } from "../../parts/notices.js";
import { Invitations } from "./invitations.js";
import { QueueSettings } from "./queue-settings.js";

export function Team({ graph }) {
  const { me } = useSession();
  const queue = useGet(`/graphs/${graph.id}/queue`, {}, 5000);
  const team = useGet(`/graphs/${graph.id}/annotators`, {}, 15_000);
  return html`
    <${View} title="Team">
      <${Card} title="Invitations" about=${me.needs_key && "An annotator's link lets them label this project under their name, and nothing else."}>
        ${!me.needs_key && html`
          <${Note} kind="warning">This service has no keys, so anyone who can open a link can also open the whole page as a lead. To confine annotators, have its operator set LABELCOVER_API_KEYS.<//>`}
        <${Invitations} graph=${graph} />
      <//>
      <${Card} title="Annotators"><${Loaded} from=${team}>${(data) => html`<${Annotators} graph=${graph} team=${data} />`}<//><//>
      <${Card} title="Queue" about="What annotators get next. Open audits and conflicts always come first.">
        <${Loaded} from=${queue}>${(data) => html`
          <${QueueSettings} graph=${graph} queue=${data} />
          ${data.leases.length > 0 && html`<${Leases} graph=${graph} leases=${data.leases} />`}`}
        <//>
      <//>
    <//>`;
}

function Annotators({ graph, team }) {
  const people = team.items.filter(({ kind }) => kind === "person");
  if (!people.length) return html`<p class="muted">Nobody has answered yet.</p>`;
  const columns = {
    Name: ({ name }) => html`<a href=${projectLink(graph.id, "labels", { annotator: name })}>${name}</a>`,
    Votes: ({ votes }) => count(votes),
    Skips: ({ skips }) => count(skips),
    "Shared with others": ({ shared }) => count(shared),
    Agreement: ({ agreement }) => (agreement === null ? "–" : percent(agreement)),
    "Likely right": ({ reliability, interval }) => (reliability === null ? "–" : html`${percent(reliability)} <small>${interval && range(interval)}</small>`),
    Actions: ({ name }) => html`
      <${Opens} class="small" button="Erase" aria-label="Erase ${name}" title="Erase ${name}?">${(close) => html`<${Erasing} ...${{ graph, name, close }} />`}<//>`,
  };
  return html`
    <${Table} label="Annotators" rows=${people} rowKey="name" columns=${columns} tall />
    ${team.alpha !== null && html`
      <p>The team's agreement on ${counted(team.shared, "shared item")} is <b>${team.alpha.toFixed(2)}</b>, where 1 is full agreement and 0 is chance (Krippendorff's alpha).</p>`}
    ${warningsOf(team).map((warning) => html`<small>${warning}</small>`)}`;
}

function Erasing({ graph, name, close }) {
  const { api } = useSession();
  const form = useForm({ votes: false });
  const act = () => api.delete(withQuery(`/graphs/${graph.id}/annotators/${encodeURIComponent(name)}`, form.values));
  return html`
    <${DialogForm} kind="danger" submit="Erase" act=${act} close=${close}>
      <p>Their name is replaced by a pseudonym everywhere in this project, for good, and their link stops working.</p>
      <${Check} form=${form} name="votes" label="Erase their answers too" hint="Otherwise those stay, under the pseudonym." />
    <//>`;
}

function Leases({ graph, leases }) {
  const { api } = useSession();
  const rows = [...Map.groupBy(leases, ({ annotator }) => annotator)].map(([name, held]) => ({ name, held }));
  const free = (annotator) => api.delete(withQuery(`/graphs/${graph.id}/leases`, { annotator }));
  const columns = {
    "At work": ({ name }) => name,
    Holds: ({ held }) => counted(held.length, "item"),
    Until: ({ held }) => when(held.at(-1).until),
    Actions: ({ name }) => html`<${Act} class="small" aria-label="Free the items of ${name}" act=${() => free(name)}>Free<//>`,
  };
  return html`<${Table} label="Who holds items" rows=${rows} rowKey="name" columns=${columns} />`;
}
