// What a project is made of, and how its files were read.

import { html } from "../core/preact.js";
import { useConstant, useSession } from "../core/requests.js";
import { projectLink } from "../core/route.js";
import { Confirm } from "../parts/dialog.js";
import { Act } from "../parts/forms.js";
import { Card, Figures, Table, View } from "../parts/layout.js";
import { Loaded, Warnings } from "../parts/notices.js";
import { readingOf } from "./upload/reading.js";
import { Unfinished } from "./upload/unfinished.js";
import { Changes, Upload } from "./upload/upload.js";

const ROLES = { id: "Names the item", text: "The text to label", feature: "Learnt from", label: "Labels" };

export function Data({ graph, query }) {
  const { api } = useSession();
  const here = (next) => projectLink(graph.id, "data", next);
  if (query.add) {
    return html`
      <${View} key="add" title="Add data" about="New items and links join those that are there. You will see what would change before anything is stored.">
        <${Upload} graph=${graph} query=${query} href=${here} />
      <//>`;
  }
  return html`
    <${View} title="Data" actions=${html`<a class="button" href=${here({ add: 1 })}>Add data</a>`}>
      <${Unfinished} graph=${graph} onEnded=${() => api.tell("acted")} />
      ${query.added && html`<${Added} id=${query.added} />`}
      <${Card} title="How it was read"><${Reading} graph=${graph} /><//>
      ${graph.columns.length > 0 && html`<${Card} title="Columns"><${ColumnTable} graph=${graph} /><//>`}
    <//>`;
}

export function Reading({ graph }) {
  const figures = { Items: graph.nodes, Links: graph.edges, "Items without links": graph.isolated, Features: graph.features, Version: graph.version > 1 && graph.version };
  return html`
    <${Figures} items=${figures} />
    <ul>${readingOf(graph.read_as).map((line) => html`<li>${line}</li>`)}</ul>
    <${Warnings} of=${graph} />`;
}

function Added({ id }) {
  const upload = useConstant(`/uploads/${id}`);
  return html`<${Card} title="The data was added"><${Loaded} from=${upload}>${(counts) => html`<${Changes} counts=${counts} />`}<//><//>`;
}

function ColumnTable({ graph }) {
  const { api } = useSession();
  const change = (body) => () => api.patch(`/graphs/${graph.id}`, body);
  const hasUnusedLabels = (name) => graph.warning_codes.some(({ code, values }) => code === "label_column_hidden" && values.column === name);
  const columns = {
    Column: ({ name }) => html`<b>${name}</b>`,
    Type: ({ type }) => type,
    Use: ({ role }) => ROLES[role] ?? "Not learnt from",
    Annotators: ({ hidden }) => (hidden ? "Do not see it" : "See it"),
    Actions: ({ name, type, role, hidden }) => html`
      ${(hasUnusedLabels(name) || (type === "category" && role !== "label")) && html`
        <${Confirm} class="small" button="Use as labels" aria-label="Use ${name} as labels" title="Store the labels in ${name}?" act=${change({ label_column: name })}>
          Each filled cell becomes a person's label. The column is then hidden, and is not learnt from.
        <//>`}
      ${!["id", "text"].includes(role) && html`
        <${Act} class="small" aria-label="${hidden ? "Show" : "Hide"} ${name}" act=${change({ columns: [{ name, hidden: !hidden }] })}>${hidden ? "Show" : "Hide"}<//>`}`,
  };
  return html`<${Table} label="Columns" rows=${graph.columns} columns=${columns} tall />`;
}
