// The labelled data set.

import { counted, fileName, percent } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAnswer, useSession } from "../../core/requests.js";
import { withQuery } from "../../core/route.js";
import { Download } from "../../parts/forms.js";
import { Excerpt, Verdict } from "../../parts/item.js";
import { Card, Table } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";

const FORMATS = { csv: "Download CSV", xlsx: "Excel", jsonl: "JSON Lines", parquet: "Parquet" };
const SOURCES = { vote: "People", accepted: "Accepted prediction", predicted: "Prediction, with no promise" };

/** `acceptance` is a decided one, if there is any. */
export function Dataset({ graph, acceptance }) {
  const { api } = useSession();
  const [path, query] = [`/graphs/${graph.id}/dataset`, { acceptance: acceptance?.id }];
  const ask = (signal) => api.get(withQuery(path, { ...query, limit: 8 }), { signal });
  const first = useAnswer(ask, [acceptance?.id, acceptance?.accepted, acceptance?.remaining]);
  const downloads = Object.entries(FORMATS).map(([format, words], at) => html`
    <${Download} class=${!at && acceptance?.remaining === 0 ? "primary" : ""} path=${path} query=${{ ...query, format }} name=${fileName(graph, `labelled.${format}`)}>${words}<//>`);
  const columns = {
    Item: (row) => html`<${Excerpt} node=${row.node} data=${row.data} />`,
    Label: (row) => html`<${Verdict} of=${row} />`,
    From: ({ source, confidence }) => html`${SOURCES[source] ?? "–"}${confidence !== null && html`<small>${percent(confidence)} sure</small>`}`,
  };
  return html`
    <${Card} title="The data set" about="All ${counted(graph.nodes, "item")}, in the order of your upload. A person's label always wins." actions=${downloads}>
      <${Loaded} from=${first}>${({ items }) => html`<${Table} label="The first rows of the data set" rows=${items} columns=${columns} />`}<//>
    <//>`;
}
