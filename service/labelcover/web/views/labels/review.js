// Conflicts, and labels that are likely wrong.

import { ASYNC, isWorking } from "../../core/api.js";
import { classesOf, verdict, when } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { go, projectLink } from "../../core/route.js";
import { worded } from "../../core/wording.js";
import { Act } from "../../parts/forms.js";
import { Excerpt, Verdict } from "../../parts/item.js";
import { Card, Pager, Table, Tag, View } from "../../parts/layout.js";
import { Empty, JobState, Loaded } from "../../parts/notices.js";
import { Change, rule, Votes } from "./ruling.js";

const DOUBTS = 20;

export function Review({ graph, query }) {
  const { api } = useSession();
  const href = (next) => projectLink(graph.id, "review", next);
  const search = () => api.post("/recommend", { graph_id: graph.id, strategy: "review", k: DOUBTS, with_data: true }, { headers: ASYNC });
  const button = html`<${Act} act=${search} then=${({ id }) => go(href({ ...query, doubts: id }))}>${query.doubts ? "Look again" : "Look for wrong labels"}<//>`;
  return html`
    <${View} title="Review" about="Your choice here is a ruling: it settles the item, whatever the other votes.">
      <${Card} title="Conflicts" about="Items whose votes are tied. The queue gives them to another annotator too.">
        <${Conflicts} graph=${graph} query=${query} href=${href} />
      <//>
      <${Card} title="Likely wrong labels" about="Those that the other labels bear out least, the worst first." actions=${button}>
        ${query.doubts && html`<${Doubts} graph=${graph} id=${query.doubts} />`}
      <//>
    <//>`;
}

function Conflicts({ graph, query, href }) {
  const session = useSession();
  const conflicts = useGet(`/graphs/${graph.id}/labels`, { status: "conflict", after: query.after, limit: 20, with_data: true }, 15_000);
  const sides = (row) => [...new Map(row.votes.filter(({ source, status }) => !source && status !== "skipped").map((vote) => [verdict(vote), vote]))].sort(([a], [b]) => a.localeCompare(b));
  const columns = {
    Item: (row) => html`<${Excerpt} node=${row.node} data=${row.data} />`,
    Votes: (row) => html`<${Votes} votes=${row.votes} />`,
    Actions: (row) => html`
      ${sides(row).map(([words, vote]) => html`
        <${Act} class="small" aria-label="Settle ${row.node} as ${words}" act=${() => rule(session, graph, row.node, vote)}>${words}<//>`)}
      <${Change} graph=${graph} node=${row.node} data=${row.data} button="Choose" />`,
  };
  return html`
    <${Loaded} from=${conflicts}>${(page) => html`
      ${page.items.length ? html`<${Table} label="Conflicts" rows=${page.items} rowKey="node" columns=${columns} />` : html`<${Empty} title="No conflicts" />`}
      <${Pager} page=${page} name="after" query=${query} href=${href} />`}
    <//>`;
}

function Doubts({ graph, id }) {
  const found = useGet(`/recommendations/${id}`, {}, (job) => isWorking(job) && 500);
  const columns = {
    Item: (pick) => html`<${Excerpt} node=${pick.id} data=${pick.data} />`,
    Why: ({ reason }) => html`<small>${worded(reason)}</small>`,
    "Label now": (pick) => html`<${LabelNow} graph=${graph} pick=${pick} canKeep />`,
  };
  function listed(job) {
    if (job.status !== "succeeded") return html`<${JobState} job=${job} doing="Checking the labels" />`;
    if (!job.nodes.length) return html`<${Empty} title="There are no labels to check" />`;
    return html`<${Table} label="Likely wrong labels" rows=${job.nodes} rowKey="id" columns=${columns} /><small>Found on ${when(job.created_at)}.</small>`;
  }
  return html`<${Loaded} from=${found}>${listed}<//>`;
}

/** A pick's label as it stands, which may have changed since it was picked. */
export function LabelNow({ graph, pick, canKeep }) {
  const session = useSession();
  const found = useGet(`/graphs/${graph.id}/labels`, { node: pick.id });
  if (!found.data) return html`<span class="muted">…</span>`;
  const row = { node: pick.id, votes: [], ...found.data.items[0] };
  const isRuled = row.votes.some(({ final }) => final);
  return html`
    <div class="row tight">
      <${Verdict} of=${row} /> ${isRuled && html`<${Tag} kind="good">settled<//>`}
      ${canKeep && !isRuled && classesOf(row) && html`
        <${Act} class="small" aria-label="Keep ${row.node}" act=${() => rule(session, graph, row.node, row)}>Keep<//>`}
      <${Change} graph=${graph} node=${pick.id} data=${pick.data} blind=${!canKeep} button=${row.votes.length ? "Change" : "Label"} />
    </div>`;
}
