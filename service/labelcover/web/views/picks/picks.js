// Batches of picks, to look at or to label elsewhere. A request and its answer never share a screen, so no figure can
// be taken for another request's.

import { count, percent, when } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { Card, Pager, Table, View } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";
import { Asking } from "./asking.js";
import { Batch, described, isProvable } from "./batch.js";

export function Picks({ graph, query }) {
  if (query.id) return html`<${Batch} key=${query.id} graph=${graph} id=${query.id} offset=${Number(query.offset) || 0} />`;
  return html`
    <${View} title="Picks" about="See what a budget buys, or take a batch to a spreadsheet or Label Studio. To label here, you need none: the queue picks for you.">
      <${Card} title="Ask for picks"><${Asking} graph=${graph} /><//>
      <${Earlier} graph=${graph} query=${query} />
    <//>`;
}

function Earlier({ graph, query }) {
  const batches = useGet("/recommendations", { graph_id: graph.id, limit: 10, after: query.after });
  const href = (next) => projectLink(graph.id, "picks", next);
  const columns = {
    Request: (batch) => html`<a href=${href({ id: batch.id })}>${described(batch)}</a>`,
    Asked: (batch) => when(batch.created_at),
    Picks: (batch) => (batch.status === "succeeded" ? count(batch.nodes.length) : batch.status),
    Covered: (batch) => (batch.coverage === null || batch.audit ? "–" : percent(batch.coverage, 1)),
    "Proved the best": (batch) => (isProvable(graph, batch) ? (batch.optimal ? "Yes" : "No") : "–"),
  };
  return html`
    <${Loaded} from=${batches}>${(page) => page.items.length > 0 && html`
      <${Card} title="Earlier picks">
        <${Table} label="Earlier picks" rows=${page.items} columns=${columns} />
        <${Pager} page=${page} name="after" query=${query} href=${href} />
      <//>`}
    <//>`;
}
