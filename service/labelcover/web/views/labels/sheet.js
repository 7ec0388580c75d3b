// Uploading a file of labels. It is tried first, and stored only once its effect has been seen.

import { classesOf, counted } from "../../core/format.js";
import { html, useState } from "../../core/preact.js";
import { useAction, useAnswer, useSession } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { worded } from "../../core/wording.js";
import { Check, DropZone, Field, Form, TextField, useForm } from "../../parts/forms.js";
import { Verdict } from "../../parts/item.js";
import { Card, Figures, Table, View } from "../../parts/layout.js";
import { Loaded, Note, Warnings } from "../../parts/notices.js";
import { Rows, usePreview } from "../upload/preview.js";

const SHOWN = 50;

const effectOf = ({ added, changed, removed, changes, rejected }) => JSON.stringify([added, changed, removed, changes, rejected]);

/** With the `source` "model", the file is a cheap labeller's unless the lead says otherwise. */
export function Sheet({ graph, source }) {
  const [chosen, setChosen] = useState({ serial: 0 });
  const back = html`<a class="button" href=${projectLink(graph.id, source ? "labellers" : "labels")}>Back to the ${source ? "labellers" : "labels"}</a>`;
  const { file, stored, serial } = chosen;
  return html`
    <${View} title="Upload labels" about="You will see what would change before anything is stored." actions=${back}>
      ${stored && html`<div role="status"><${Note} kind="good">Stored: ${counted(stored.added, "new vote")}, and ${counted(stored.changed, "changed vote")}.<//></div>`}
      <${DropZone} title="Choose a file of labels, or drop it here" onFiles=${([one]) => setChosen({ file: one, serial: serial + 1 })}>
        A table with labels beside ids or texts, a crowd's table, one of our downloads, or a Label Studio export.
      <//>
      ${file && html`<${Trial} key=${serial} graph=${graph} file=${file} source=${source} onStored=${(receipt) => setChosen({ serial, stored: receipt })} />`}
    <//>`;
}

function Trial({ graph, file, source, onStored }) {
  const { api } = useSession();
  const form = useForm({ source });
  const send = (more, signal) => api.upload("POST", `/graphs/${graph.id}/labels`, { file, ...form.values, ...more }, { signal });
  const attempt = (signal) => send({ dry_run: true, partial: true }, signal);
  const trial = useAnswer(attempt, [form.values]);
  /** The click that leaves a field comes before the trial of its value. The file is stored if that changes nothing seen. */
  async function store() {
    const now = trial.data ?? (await attempt());
    if (effectOf(now) !== effectOf(trial.latest)) throw new Error("With that, something else would change. Look at it, and then store it.");
    return send({ partial: now.rejected.length > 0 });
  }
  const action = useAction(store, onStored);
  const { sheet, header, delimiter, encoding } = form.values;
  const layout = { sheet, header, delimiter, encoding };
  // A Label Studio export is JSON, and has no columns to choose among.
  const { data: preview, error: unread } = usePreview(file, { role: "nodes", ...layout });
  const table = preview?.columns.length > 0 && preview.read_as.format !== "json" && preview;
  const columns = table && [["", "Detect"], ...table.columns];
  const isWorkbook = /\.xls[xm]$/i.test(file.name) || Boolean(sheet || preview?.read_as.sheet);
  const mayCorrect = form.values.corrections || trial.data?.rejected.some(({ code }) => code.startsWith("dataset_label_"));
  // The file's rows go above the outcome, and would push it off the screen if they came second.
  const outcome = preview || unread ? { ...trial, data: trial.latest } : {};

  function effect(receipt) {
    const votes = receipt.added + receipt.changed + receipt.removed;
    const submit = `Store ${counted(votes, "vote")}${receipt.rejected.length ? ", and leave out the bad rows" : ""}`;
    return html`<${Form} action=${action} submit=${submit} disabled=${!votes}><${Effect} receipt=${receipt} /><//>`;
  }
  return html`
    <${Card} title=${file.name}>
      ${table && html`<${Rows} name=${file.name} preview=${table} marked=${[form.values.label_column]} />`}
      <div class="row fields">
        ${isWorkbook && html`<${TextField} form=${form} name="sheet" placeholder=${preview?.read_as.sheet} hint="Its name in the workbook." />`}
        ${table && html`<${Field} form=${form} name="id_column" options=${[...columns, ["none", "None: match the texts"]]} /><${Field} form=${form} name="label_column" options=${columns} />`}
        <${Field} form=${form} name="source" label="Labelled by" options=${[["", "People"], ["model", "A model or a rule: store them as guesses"]]} />
        <${TextField} form=${form} name="annotator" placeholder=${form.values.source || "anonymous"} hint="For rows that name nobody." />
      </div>
      ${mayCorrect && html`<${Check} form=${form} name="corrections" hint="The labels that differ from the project's are mine, and settle their items." />`}
      <details>
        <summary>Reading options</summary>
        <div class="stack">
          <div class="row fields">
            <${Field} form=${form} name="header" options=${[["", "Detect"], ["true", "Column names"], ["false", "Data"]]} />
            ${!table && html`<${TextField} form=${form} name="label_column" placeholder="Detect" />`}
            ${table && html`<${Field} form=${form} name="annotator_column" options=${columns} />`}
            <${TextField} form=${form} name="annotator_columns" placeholder="Such as ann,bo" />
            <${TextField} form=${form} name="no_label" placeholder="Such as -1,unknown" />
            <${TextField} form=${form} name="delimiter" placeholder="Detect" />
            <${TextField} form=${form} name="encoding" placeholder="Such as cp1252" />
          </div>
          <${Check} form=${form} name="verbatim" hint="Even those that look like a placeholder or a list." />
        </div>
      </details>
    <//>
    <${Card} title="What would change"><${Loaded} from=${outcome} busy="Trying the file…">${effect}<//><//>`;
}

function Effect({ receipt }) {
  const { added, changed, unchanged, removed, rejected, changes, labels_changed: total } = receipt;
  const before = (change) => ({ label: change.previous, labels: change.previous_labels });
  const replaced = changes.filter((change) => classesOf(before(change))).length;
  const columns = {
    Item: ({ node }) => node,
    Now: (change) => html`<${Verdict} of=${before(change)} />`,
    Afterwards: (change) => html`<${Verdict} of=${change} />`,
  };
  const figures = { "New votes": added, "Changed votes": changed, "As they are": unchanged, "Removed votes": removed > 0 && removed, "Bad rows": rejected.length > 0 && rejected.length };
  return html`
    <${Figures} items=${figures} />
    ${replaced > 0 && html`<${Note} kind="warning">${replaced === changes.length && total > replaced && "At least "}${counted(replaced, "item")} would lose the present label.<//>`}
    <${Warnings} of=${receipt} />
    ${rejected.length > 0 && html`<${Table} label="Bad rows" rows=${rejected.slice(0, SHOWN)} columns=${{ "Bad row": ({ place }) => place, Why: (row) => worded(row.reason, row) }} tall />`}
    ${total > 0 && html`<${Table} label="Labels that would change" rows=${changes.slice(0, SHOWN)} columns=${columns} tall grid />`}
    ${total > SHOWN && html`<small>The first ${SHOWN} of ${counted(total, "label")} that would change. Those that replace one come first.</small>`}`;
}
