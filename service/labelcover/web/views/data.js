// What a project is made of, and how its files were read.

import { count, counted } from "../core/format.js";
import { html } from "../core/preact.js";
import { useGet } from "../core/requests.js";
import { projectLink } from "../core/route.js";
import { Excerpt } from "../parts/item.js";
import { Card, Figures, Pager, Table, View } from "../parts/layout.js";
import { Loaded, Warnings } from "../parts/notices.js";
import { ProjectActions } from "./projects.js";
import { readingOf } from "./upload/reading.js";
import { Upload } from "./upload/upload.js";

export function Data({ graph, query, onChanged }) {
  const here = (next) => projectLink(graph.id, "data", next);
  if (query.add) {
    return html`
      <${View} key="add" title="Add data" about="New items and links join those that are there. A row with a known id replaces that item's, and one that is there already is not added twice.">
        <${Upload} graph=${graph} query=${query} href=${here} onAdded=${onChanged} />
      <//>`;
  }
  const figures = { Items: graph.nodes, Links: graph.edges, "Items without links": graph.isolated, Features: graph.features, Version: graph.version > 1 && graph.version };
  const confirm = html`
    <a class="button primary" href=${projectLink(graph.id, "classes")}>Yes, on to the classes</a>
    <${ProjectActions} graph=${graph} onRenamed=${onChanged} />`;
  return html`
    <${View} title="Data" actions=${html`<a class="button" href=${here({ add: 1 })}>Add data</a>`}>
      ${query.check && html`<div class="next"><${Card} title="Is this what you meant?" about="Nothing depends on it yet. If it is wrong, delete it and upload again." actions=${confirm} /></div>`}
      ${query.added && html`<${Added} id=${query.added} />`}
      <${Card} title="How it was read">
        <${Figures} items=${figures} />
        <ul>${readingOf(graph.read_as).map((line) => html`<li>${line}</li>`)}</ul>
        <${Warnings} of=${graph} />
      <//>
      <${Card} title="Items"><${Items} graph=${graph} query=${query} href=${here} /><//>
    <//>`;
}

function Added({ id }) {
  const upload = useGet(`/uploads/${id}`);
  const said = ({ added, replaced, unchanged }) => html`
    <p role="status">${counted(added, "item")} added, ${count(replaced)} replaced and ${count(unchanged)} unchanged. A labelled item with a new text goes to review.</p>`;
  return html`<${Loaded} from=${upload}>${said}<//>`;
}

function Items({ graph, query, href }) {
  const items = useGet(`/graphs/${graph.id}/nodes`, { limit: 10, offset: query.offset });
  const columns = { Item: ({ id, data }) => html`<${Excerpt} node=${id} data=${data} />`, Links: ({ degree }) => count(degree) };
  return html`
    <${Loaded} from=${items}>${(page) => html`
      <${Table} label="Items" rows=${page.items} columns=${columns} grid />
      <${Pager} page=${page} name="offset" query=${query} href=${href} />`}
    <//>`;
}
