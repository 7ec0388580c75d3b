// One batch of picks. All that is shown comes from the stored recommendation.

import { isWorking } from "../../core/api.js";
import { count, counted, fileName, percent, toPercentage, when } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { go, projectLink } from "../../core/route.js";
import { Chart } from "../../parts/chart.js";
import { Confirm } from "../../parts/dialog.js";
import { Act, Download, Job } from "../../parts/forms.js";
import { Excerpt } from "../../parts/item.js";
import { Card, Figures, Table, View } from "../../parts/layout.js";
import { Loaded, Note, Warnings } from "../../parts/notices.js";
import { LabelNow } from "../labels/review.js";
import { Drawing } from "./drawing.js";

const ROWS = 20;

export function described(batch) {
  if (batch.audit) return `An audit of ${counted(batch.k, "random item")}`;
  const goal = batch.g ? `Cover ${toPercentage(batch.g)}%` : batch.k ? counted(batch.k, "item") : `Spend ${count(batch.budget)}`;
  return [
    `${goal} by ${batch.strategy}`,
    batch.class && `for ${batch.class}`,
    `reach ${batch.r}`,
    batch.cost_column && `costs from ${batch.cost_column}`,
    batch.importance_column && `importance from ${batch.importance_column}`,
    batch.optimize && "with a search for the best",
  ].filter(Boolean).join(", ");
}

export function Batch({ graph, id, offset }) {
  const { api } = useSession();
  const path = `/recommendations/${id}`;
  const found = useGet(path, {}, (job) => isWorking(job) && 400);
  const all = projectLink(graph.id, "picks");
  const actions = html`
    <a class="button" href=${all}>All picks</a>
    ${found.data && html`
      <${Confirm} button="Delete" title="Delete these picks?" act=${() => api.delete(path)} then=${() => go(all)}>
        Their labels stay.${found.data.audit && " They will be learnt from, and no longer measure accuracy."}
      <//>`}`;
  function shown(batch) {
    if (batch.status === "succeeded") return html`<${Picked} graph=${graph} batch=${batch} offset=${offset} />`;
    return html`<div class="card stack"><${Job} job=${batch} path=${path} doing="Picking" /></div>`;
  }
  return html`
    <${View} title=${found.data ? described(found.data) : "Picks"} about=${found.data && `Asked on ${when(found.data.created_at)}.`} actions=${actions}>
      <${Loaded} from=${found}>${shown}<//>
    <//>`;
}

/** Whether a proof is to be had. Without links any picks would be the best, which says nothing. */
export const isProvable = (graph, batch) => graph.edges > 0 && batch.strategy === "cover" && batch.status === "succeeded";

function proof(batch) {
  if (batch.optimal) return "Proved the best: no other picks do better on this goal.";
  const unproved = batch.optimize ? "The search ran out of time or memory before it could prove these the best." : "Better picks may exist.";
  if (batch.weighted_bound !== undefined || (!batch.g && batch.bound === batch.total)) return unproved;
  return `${unproved} At best, ${batch.g ? `${counted(batch.bound, "pick")} would do` : `such picks would cover ${counted(batch.bound, "item")}`}.`;
}

function Picked({ graph, batch, offset }) {
  const { api } = useSession();
  const { id, nodes, total } = batch;
  const path = `/recommendations/${id}`;
  const before = nodes.length ? nodes[0].covered - nodes[0].gain : batch.covered;
  const step = Math.ceil(nodes.length / 500);
  const points = [[0, before / total], ...nodes.map(({ covered }, at) => [at + 1, covered / total]).filter(([at]) => (nodes.length - at) % step === 0)];
  const figures = {
    Picks: nodes.length,
    Covered: percent(batch.coverage, 1),
    "Items covered": `${count(batch.covered)} of ${count(total)}`,
    Spent: batch.spent ?? false,
    "Importance covered": batch.weighted_coverage !== undefined && percent(batch.weighted_coverage, 1),
  };
  const columns = {
    "#": (_, at) => count(offset + at + 1),
    Item: (pick) => html`<${Excerpt} node=${pick.id} data=${pick.data} />`,
    "Newly covers": !batch.audit && (({ gain }) => count(gain)),
    "Label now": (pick) => html`<${LabelNow} graph=${graph} pick=${pick} />`,
  };
  const downloads = html`
    <${Download} path=${path} query=${{ format: "csv", fill_in: true }} name=${fileName(graph, "picks.csv")}>Sheet to fill in<//>
    <${Download} path=${path} query=${{ format: "label-studio" }} name=${fileName(graph, "tasks.json")}>Label Studio tasks<//>
    <${Download} path="/graphs/${graph.id}/label-studio/config" name=${fileName(graph, "config.xml")}>Label Studio config<//>`;
  const page = (words, start) => html`<a class="button" href=${projectLink(graph.id, "picks", { id, offset: start })}>${words}</a>`;

  return html`
    ${new Date(batch.reserved_until) > new Date() && html`
      <${Note}>These are held until ${when(batch.reserved_until)}. <${Act} class="small" act=${() => api.delete(`${path}/reservation`)}>Free them<//><//>`}
    ${batch.graph_version !== graph.version && html`<${Note} kind="warning">Data has been added since these were picked.<//>`}
    <${Warnings} of=${batch} />
    ${batch.audit
      ? html`<${Note}>The queue serves these first. Their labels test the model, and are not learnt from. <a href=${projectLink(graph.id, "label")}>Label them.</a><//>`
      : html`
        <div class="split">
          <${Card} title="Coverage">
            <${Figures} items=${figures} />
            <${Chart} label="The share covered after each of these picks" xLabel="Picks" series=${[{ points }]}>
              ${before > 0 && `The labels that were stored then count too: they already covered ${counted(before, "item")}. `}
              ${batch.stopped === "exhausted" && "No more items could be picked. "}
              ${isProvable(graph, batch) && proof(batch)}
            <//>
          <//>
          <${Card} title="On the graph"><${Drawing} id=${id} /><//>
        </div>`}
    <${Card} title="Items, in the order to label them" actions=${downloads}>
      <${Table} label="Picks" rows=${nodes.slice(offset, offset + ROWS)} rowKey="id" columns=${columns} />
      ${nodes.length > ROWS && html`<div class="row">${offset > 0 && page("Previous page", Math.max(0, offset - ROWS))}${offset + ROWS < nodes.length && page("Next page", offset + ROWS)}</div>`}
    <//>`;
}
