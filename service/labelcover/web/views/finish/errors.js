// The checks that the model failed, of a finish or of an audit.

import { counted } from "../../core/format.js";
import { html, useState } from "../../core/preact.js";
import { useLive, useSession } from "../../core/requests.js";
import { withQuery } from "../../core/route.js";
import { Excerpt, Verdict } from "../../parts/item.js";
import { Card, Table } from "../../parts/layout.js";
import { Change } from "../labels/ruling.js";
import { useRows } from "./dataset.js";

const ROWS = 10;

/** They are read again whenever `version` changes. */
export function FailedChecks({ graph, path, version }) {
  const { api } = useSession();
  const [limit, setLimit] = useState(ROWS);
  const found = useLive((signal) => api.get(withQuery(`${path}/errors`, { limit }), { signal }), [path, limit, version]).latest;
  const rows = useRows(graph, found?.items.map(({ node }) => node) ?? []);
  if (!found?.total) return null;
  const columns = {
    Item: (one) => html`<${Excerpt} node=${one.node} data=${one.data} />`,
    "The model said": (one) => html`<${Verdict} of=${{ labels: one.predicted }} />`,
    "The first answer": (one) => html`<${Verdict} of=${{ labels: one.answered, status: "unlabelable" }} />`,
    "Label now": ({ node }) => rows.has(node) && (rows.get(node).source ? html`<${Verdict} of=${rows.get(node)} />` : "None"),
    Actions: (one) => html`<${Change} graph=${graph} node=${one.node} data=${one.data} />`,
  };
  return html`
    <${Card} title="Checks that the model failed" about="${counted(found.total, "item")}. You can change the label that the data set has. The check still counts against the model, since you have seen its prediction.">
      <${Table} label="Failed checks" rows=${found.items} rowKey="node" columns=${columns} />
      ${found.next && html`<div class="row"><button onClick=${() => setLimit(limit + 5 * ROWS)}>Show more</button></div>`}
    <//>`;
}
