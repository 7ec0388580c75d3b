// Browsing the labels.

import { fileName, STATUSES } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet } from "../../core/requests.js";
import { go, projectLink } from "../../core/route.js";
import { Download, Field, Form, useForm } from "../../parts/forms.js";
import { Excerpt, Verdict } from "../../parts/item.js";
import { Pager, Table, Tag, View } from "../../parts/layout.js";
import { Empty, Loaded } from "../../parts/notices.js";
import { Change, Votes } from "./ruling.js";
import { Sheet } from "./sheet.js";

export function Labels({ graph, query }) {
  if (query.upload) return html`<${Sheet} graph=${graph} source=${query.source} />`;
  const path = `/graphs/${graph.id}/labels`;
  const actions = html`
    <a class="button" href=${projectLink(graph.id, "labels", { upload: 1 })}>Upload labels</a>
    <${Download} path=${path} query=${{ format: "csv" }} name=${fileName(graph, "votes.csv")}>Download votes<//>
    <${Download} path="${path}/history" query=${{ format: "csv" }} name=${fileName(graph, "history.csv")}>Download history<//>`;
  return html`<${View} title="Labels" actions=${actions}><${Browser} graph=${graph} query=${query} /><//>`;
}

function Browser({ graph, query: { status, label, annotator, node, after } }) {
  const filters = { status, label, annotator, node };
  const labels = useGet(`/graphs/${graph.id}/labels`, { ...filters, after, limit: 25, with_data: true }, 15_000);
  const href = (next) => projectLink(graph.id, "labels", next);
  const columns = {
    Item: (row) => html`<${Excerpt} node=${row.node} data=${row.data} />`,
    Label: (row) => html`<${Verdict} of=${row} /> ${row.holdout && html`<${Tag}>audit<//>`}`,
    Votes: (row) => html`<${Votes} votes=${row.votes} />`,
    Actions: (row) => html`<${Change} graph=${graph} node=${row.node} data=${row.data} />`,
  };
  const none = Object.values(filters).some(Boolean)
    ? html`<${Empty} title="No labels match"><a href=${href({})}>Show all</a><//>`
    : html`<${Empty} title="No labels yet"><a class="button primary" href=${projectLink(graph.id, "label")}>Label items</a><//>`;
  return html`
    <div class="card stack">
      <${Filters} graph=${graph} filters=${filters} href=${href} />
      <${Loaded} from=${labels}>${(page) => html`
        ${page.items.length ? html`<${Table} label="Labels" rows=${page.items} rowKey="node" columns=${columns} />` : node ? html`<${Unlabelled} graph=${graph} node=${node} />` : none}
        <${Pager} page=${page} name="after" query=${{ ...filters, after }} href=${href} />`}
      <//>
    </div>`;
}

/** An item that was looked for by its id, and has no label. */
function Unlabelled({ graph, node }) {
  const found = useGet(`/graphs/${graph.id}/nodes`, { node, limit: 1 });
  const shown = ({ items: [{ data }] }) => html`
    <${Empty} title="This item has no label yet"><div class="stack"><${Excerpt} node=${node} data=${data} /><div><${Change} ...${{ graph, node, data }} button="Label" /></div></div><//>`;
  return html`<${Loaded} from=${found}>${shown}<//>`;
}

function Filters({ graph, filters, href }) {
  const names = (list, chosen) => [["", "Any"], ...new Set([...(list.data?.items.map(({ name }) => name) ?? []), ...(chosen ? [chosen] : [])])];
  const [classes, people] = [useGet(`/graphs/${graph.id}/classes`), useGet(`/graphs/${graph.id}/annotators`)];
  const inUrl = { values: filters, set: (changes) => go(href({ ...filters, ...changes })) };
  return html`
    <div class="row fields">
      <${Field} form=${inUrl} name="status" label="Status" options=${[["", "Any"], ...Object.entries(STATUSES)]} />
      <${Field} form=${inUrl} name="label" label="Class" options=${names(classes, filters.label)} />
      <${Field} form=${inUrl} name="annotator" options=${names(people, filters.annotator)} />
      <${FindById} key=${filters.node} node=${filters.node} onFind=${(node) => go(href({ node }))} />
    </div>`;
}

export function FindById({ node, onFind }) {
  const form = useForm({ node });
  return html`
    <${Form} action=${{ run: () => onFind(form.values.node) }} submit="Find" kind="" inline>
      <${Field} form=${form} name="node" label="Item's id" size="12" />
    <//>`;
}
