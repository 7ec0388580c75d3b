// The workspace's projects. To the API, a project is a graph.

import { ASYNC } from "../core/api.js";
import { count, counted, fileName, when } from "../core/format.js";
import { html } from "../core/preact.js";
import { useAction, useGet, useSession } from "../core/requests.js";
import { go, link, projectLink } from "../core/route.js";
import { Confirm, DialogForm, Opens } from "../parts/dialog.js";
import { Download, DropZone, Field, useForm } from "../parts/forms.js";
import { Pager, Table, View } from "../parts/layout.js";
import { Busy, Empty, Failure, Loaded } from "../parts/notices.js";
import { Unfinished } from "./upload/unfinished.js";

export function Projects({ query }) {
  const graphs = useGet("/graphs", { limit: 50, after: query.after }, 15_000);
  const columns = {
    Name: (graph) => html`<a class="name" href=${projectLink(graph.id)}>${graph.name}</a>`,
    Items: (graph) => count(graph.nodes),
    "Labelled by people": (graph) => count(graph.labelled),
    Created: (graph) => when(graph.created_at),
    Actions: (graph) => html`<${ProjectActions} graph=${graph} small />`,
  };
  const listed = (page) => html`
    ${page.items.length
      ? html`<div class="card"><${Table} label="Projects" rows=${page.items} rowKey="id" columns=${columns} /></div>`
      : html`<${Empty} title="No projects yet">
          <p>Bring a spreadsheet or a graph, and say how many errors you allow. You label the items that matter, and a model labels the rest.</p>
          <a class="button primary" href=${link("/new")}>Start your first project</a>
        <//>`}
    <${Pager} page=${page} name="after" query=${query} href=${(next) => link("/", next)} />`;
  const actions = html`
    <${Opens} button="Import" title="Import a project">${() => html`<${Importing} />`}<//>
    <a class="button primary" href=${link("/new")}>New project</a>`;
  return html`
    <${View} title="Projects" actions=${actions}>
      <${Unfinished} onEnded=${graphs.reload} />
      <${Loaded} from=${graphs}>${listed}<//>
    <//>`;
}

function Importing() {
  const { api } = useSession();
  const send = ([file]) => api.upload("POST", "/graphs/import", { file }, { headers: ASYNC });
  const action = useAction(send, ({ id }) => go(link("/new", { upload: id, imported: 1 })));
  return html`
    <${DropZone} title="Choose an export, or drop it here" onFiles=${action.run}>
      The zip file that “Export” gave, on this service or another. It becomes a new project, whose people you invite anew.
    <//>
    ${action.busy && html`<${Busy}>Sending…<//>`}
    <${Failure} error=${action.error} />`;
}

export function ProjectActions({ graph, small }) {
  const { api } = useSession();
  const look = (verb) => ({ class: small ? "small" : "", "aria-label": `${verb} ${graph.name}` });
  return html`
    <${Opens} button="Rename" title="Rename the project" ...${look("Rename")}>${(close) => html`<${Rename} graph=${graph} close=${close} />`}<//>
    <${Download} path="/graphs/${graph.id}/export" name=${fileName(graph, "project.zip")} ...${look("Export")}>Export<//>
    <${Confirm} button="Delete" title="Delete ${graph.name}?" act=${() => api.delete(`/graphs/${graph.id}`)} then=${() => go(link("/"))} ...${look("Delete")}>
      Its ${counted(graph.nodes, "item")}, all labels and all models will be gone for good.
    <//>`;
}

function Rename({ graph, close }) {
  const { api } = useSession();
  const form = useForm({ name: graph.name });
  const act = () => api.patch(`/graphs/${graph.id}`, { name: form.values.name.trim() });
  return html`
    <${DialogForm} submit="Rename" act=${act} close=${close}>
      <${Field} form=${form} name="name" label="Name" required pattern=".*\\S.*" maxlength="200" />
    <//>`;
}
