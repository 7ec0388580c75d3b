// The labelled data set.

import { counted, fileName, percent } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useLive, useSession } from "../../core/requests.js";
import { LONGEST_QUERY, withQuery } from "../../core/route.js";
import { Download } from "../../parts/forms.js";
import { Excerpt, Verdict } from "../../parts/item.js";
import { Card, Table } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";

const FORMATS = { csv: "Download CSV", xlsx: "Excel", jsonl: "JSON Lines", parquet: "Parquet" };
const SOURCES = { vote: "People", accepted: "Accepted prediction", predicted: "Prediction, with no promise" };

export const Downloads = ({ graph, acceptance, isDone }) => Object.entries(FORMATS).map(([format, words], at) => html`
  <${Download} class=${!at && isDone ? "primary" : ""} path="/graphs/${graph.id}/dataset" query=${{ acceptance: acceptance?.id, format }} name=${fileName(graph, `labelled.${format}`)}>${words}<//>`);

/** `acceptance` is a decided one, if there is any. While checks are to be blind, no prediction is on the screen. */
export function Dataset({ graph, acceptance, isDone, isBlind }) {
  const about = `All ${counted(graph.nodes, "item")}, in the order of your upload. ${isDone ? "A person's label always wins, and an item that cannot be labelled has none." : "It is not done, so a prediction in it may have no promise."}`;
  return html`
    <${Card} title="The data set" about=${about} actions=${html`<${Downloads} ...${{ graph, acceptance, isDone }} />`}>
      ${!isBlind && html`<${FirstRows} graph=${graph} acceptance=${acceptance} />`}
    <//>`;
}

function FirstRows({ graph, acceptance }) {
  const { api } = useSession();
  const ask = (signal) => api.get(withQuery(`/graphs/${graph.id}/dataset`, { acceptance: acceptance?.id, limit: 5 }), { signal });
  const first = useLive(ask, [acceptance?.id, acceptance?.accepted, acceptance?.remaining]);
  const columns = {
    Item: (row) => html`<${Excerpt} node=${row.node} data=${row.data} />`,
    Label: (row) => html`<${Verdict} of=${row} />`,
    From: ({ source, confidence }) => html`${SOURCES[source] ?? "–"}${confidence !== null && html`<small>${percent(confidence)} sure</small>`}`,
  };
  return html`<${Loaded} from=${first}>${({ items }) => html`<${Table} label="The first rows of the data set" rows=${items} columns=${columns} />`}<//>`;
}

/** Some items' rows of the data set, each under its id. There are none until they have come. */
export function useRows(graph, nodes) {
  const { api } = useSession();
  async function read(some, signal) {
    if (!some.length) return [];
    const path = withQuery(`/graphs/${graph.id}/dataset`, { node: some, limit: some.length });
    if (path.length <= LONGEST_QUERY || some.length === 1) return (await api.get(path, { signal })).items;
    const halves = [some.slice(0, some.length / 2), some.slice(some.length / 2)];
    return (await Promise.all(halves.map((half) => read(half, signal)))).flat();
  }
  return new Map(useLive((signal) => read(nodes, signal), [JSON.stringify(nodes)]).latest?.map((row) => [row.node, row]));
}
