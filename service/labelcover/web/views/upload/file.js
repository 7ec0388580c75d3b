// One chosen file: its first rows, what it holds, and how to read it.

import { count, counted } from "../../core/format.js";
import { html, useLayoutEffect } from "../../core/preact.js";
import { errorOf, NAMES } from "../../core/wording.js";
import { Check, Field, TextField, useForm } from "../../parts/forms.js";
import { Card } from "../../parts/layout.js";
import { Failure, Loaded, Note, Warnings } from "../../parts/notices.js";
import { Rows, usePreview } from "./preview.js";
import { fileReading } from "./reading.js";

const ROLES = [
  ["nodes", `${NAMES.nodes}: a row for each, such as a text`],
  ["file", `${NAMES.file}: a graph, or a row for each pair`],
  ["features", `${NAMES.features}: numbers for each item`],
];
const HEADERS = [["", "Detect"], ["true", "Column names"], ["false", "Data"]];
const SEPARATORS = [["", "Detect"], [",", "Comma"], [";", "Semicolon"], ["tab", "Tab"], ["space", "Space"], ["|", "Bar"]];
const YES_OR_NO = [["", "Detect"], ["true", "Yes"], ["false", "No"]];
const OWN = {
  file: ["source", "target", "format", "weight_column", "two_mode", "directed"],
  nodes: ["text_column", "id_column", "label_column", "annotator", "vote_source", "no_label", "verbatim"],
  features: ["id_column", "keep_columns"],
};

const only = (values, names) => Object.fromEntries(names.filter((name) => values[name]).map((name) => [name, values[name]]));

/** `onRead` gets its `role`, and once it can be sent, its `fields`. The layout options are for the first file only. */
export function FileCard({ file, graph, isFirst, onRead, onRemove }) {
  const form = useForm({});
  const layout = only(form.values, ["encoding", ...(isFirst ? ["header", "delimiter", "sheet"] : [])]);
  const ends = ["nodes", "features"].includes(form.values.role) ? {} : only(form.values, ["source", "target", "format", "two_mode", "directed"]);
  const named = only(form.values, ["id_column", "text_column"]);
  const preview = usePreview(file, { role: form.values.role, graph_id: graph?.id, ...layout, ...ends, ...named });
  // The controls stay while the file is read again, or the keyboard would lose its place.
  const seen = preview.latest;
  const columns = seen?.columns ?? [];

  const role = form.values.role ?? seen?.role;
  const chosen = (name) => (["", "none"].includes(form.values[name]) || columns.includes(form.values[name]) ? form.values[name] : null);
  const offers = seen?.label_columns ?? [];
  const usual = { text_column: seen?.text_column, label_column: graph ? null : offers.find(({ named }) => named)?.name };
  const values = { ...form.values, role, id_column: chosen("id_column") };
  for (const name of Object.keys(usual)) values[name] = chosen(name) ?? usual[name];
  const hasLabels = role === "nodes" && Boolean(values.label_column || graph?.columns.some((one) => one.role === "label"));
  if (!hasLabels) Object.assign(values, { annotator: null, vote_source: null, no_label: null, verbatim: null });
  const fields = preview.data && !preview.data.error ? { ...layout, ...only(values, OWN[role]) } : null;
  useLayoutEffect(() => void onRead({ role, fields, width: columns.length }), [role, JSON.stringify(fields)]);

  const filled = { ...form, values };
  const column = (name, none, ...more) => columns.length > 0 && html`<${Field} form=${filled} name=${name} options=${[["", none], ...more, ...columns]} />`;
  const shown = (data) => html`
    <${Rows} name=${file.name} preview=${data} marked=${role === "file" ? [data.read_as.source, data.read_as.target] : [values.text_column, values.label_column || offers[0]?.name]} />
    ${data.read_as.format && html`<p class="muted">Read ${fileReading(data.read_as)}</p>`}
    <${Warnings} of=${data} />
    <${Failure} error=${data.error && new Error(errorOf(data))} />`;

  return html`
    <${Card} title=${file.name} actions=${html`<button class="small" aria-label="Remove ${file.name}" onClick=${onRemove}>Remove</button>`}>
      <div class="row fields">
        <${Field} form=${filled} name="role" label="This file holds" options=${role ? ROLES : [["", "Detect"], ...ROLES]} />
        ${role === "nodes" && column("text_column", "None")}
        ${role === "file" ? [column("source", "Detect"), column("target", "Detect")] : column("id_column", "Detect", ["none", "None: number the rows"])}
        ${role === "nodes" && column("label_column", graph ? "As before" : "None")}
        ${hasLabels && html`
          <${Field} form=${form} name="vote_source" options=${[["", graph ? "As before" : "People"], ...(graph ? [["person", "People"]] : []), ["model", "A model or a rule"]]} />
          <${TextField} form=${form} name="annotator" hint="Who gave the labels in it." />`}
      </div>
      ${role === "nodes" && seen && html`<${Offer} offers=${graph && !values.label_column ? [] : offers} chosen=${values.label_column} rows=${seen.row_count} form=${form} />`}
      <${Loaded} from=${preview} busy="Reading the file…">${shown}<//>
      <details>
        <summary>Reading options</summary>
        <div class="stack">
          <div class="row fields">
            ${isFirst && html`
              <${Field} form=${form} name="header" options=${HEADERS} />
              <${Field} form=${form} name="delimiter" options=${SEPARATORS} />
              <${TextField} form=${form} name="sheet" placeholder="Detect" />`}
            <${TextField} form=${form} name="encoding" placeholder="Such as cp1252" />
            ${role === "file" && html`<${TextField} form=${form} name="format" placeholder="Such as adjlist" />${column("weight_column", "None")}`}
          </div>
          ${role === "file" && html`<${Field} form=${form} name="two_mode" options=${YES_OR_NO} hint="As with users and products, where user 1 is not product 1." />`}
          ${role === "file" && html`<${Field} form=${form} name="directed" options=${YES_OR_NO} hint="As with who wrote to whom." />`}
          ${hasLabels && html`
            <${TextField} form=${form} name="no_label" placeholder="Such as -1,unknown" />
            <${Check} form=${form} name="verbatim" hint="Even those that look like a placeholder or a list." />`}
          ${role === "features" && html`<${TextField} form=${form} name="keep_columns" hint="Features that were left out, between commas." />`}
        </div>
      </details>
    <//>`;
}

/** The labels and classes that a sheet has already. A column is taken unasked only if its name says that it holds labels. */
function Offer({ offers, chosen, rows, form }) {
  const offer = chosen ? offers.find(({ name }) => name === chosen) : offers[0];
  if (!offer) return null;
  const { name, filled, classes, class_count: total } = offer;
  const found = `${count(filled)} of ${counted(rows, "row")}, with ${counted(total, "class", "classes")}: ${classes.join(", ")}${total > classes.length ? " and more" : ""}.`;
  if (chosen) return html`<${Note} kind="good">${`“${name}” has labels for ${found} They will be stored, and the column hidden from annotators.`}<//>`;
  return html`
    <${Note}>
      ${`“${name}” may hold labels for ${found} `}
      <button type="button" class="small" onClick=${() => form.set({ label_column: name })}>Use as labels</button>
    <//>`;
}
