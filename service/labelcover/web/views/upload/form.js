// Choosing files, and saying what each is.

import { ASYNC } from "../../core/api.js";
import { html, useEffect, useRef, useState } from "../../core/preact.js";
import { useAction, useConstant, useSession } from "../../core/requests.js";
import { NAMES } from "../../core/wording.js";
import { Check, DropZone, Field, Form, useForm } from "../../parts/forms.js";
import { Steps } from "../../parts/layout.js";
import { Note, Progress } from "../../parts/notices.js";
import { FileCard } from "./file.js";

const ROLES = ["file", "nodes", "features"];
const ENCODERS = { default: "English texts", multilingual: "Texts in other languages" };

/** Why these files cannot be sent yet: a sentence, true while one is being read, or nothing. */
function obstacle(files, isNew) {
  if (!files.length || files.some((one) => !one.fields)) return true;
  const having = (role) => files.filter((one) => one.role === role);
  const twice = ROLES.find((role) => having(role).length > 1);
  if (twice) {
    const names = having(twice).map(({ file }) => file.name).join(" and ");
    return `${names} are each taken as “${NAMES[twice]}”. Change what one of them holds, or remove it. You can add more data later.`;
  }
  const isBare = isNew && files.length === 1 && files[0].role === "nodes" && !files[0].fields.text_column && files[0].width < 3;
  return isBare && "With only a list of items, nothing tells them apart. Choose the text column, or add a file of links or features.";
}

/** An addition is sent as a trial, and `onSent` also gets the function that sends it for good. */
export function UploadForm({ graph, onSent, onEdited }) {
  const { api } = useSession();
  const [files, setFiles] = useState([]);
  const [sent, setSent] = useState(0);
  const [form, sending, serial] = [useForm({}), useRef(), useRef(0)];
  const encoders = useConstant("/methods").data?.encoders ?? [];

  const has = (role) => files.find((one) => one.role === role);
  const first = ROLES.map(has).find(Boolean);
  const hasText = !graph && Boolean(has("nodes")?.fields?.text_column);
  const usual = { name: first?.file.name.replace(/(\.\w+)(\.gz)?$/, "") ?? "", encoder: encoders[0] ?? "" };
  const filled = { ...form, values: { ...usual, ...form.values } };
  const blocked = obstacle(files, !graph);

  function send(isTrial) {
    const { name, encoder, neighbours, partial_features: partial, feature_columns: others } = filled.values;
    const fields = Object.assign({}, ...files.map((one) => ({ [one.role]: one.file, ...one.fields })), {
      name: !graph && name.trim(),
      encoder: hasText && encoder,
      feature_columns: hasText && others && "all",
      neighbours: !has("file") && neighbours,
      partial_features: has("features") && partial,
      dry_run: isTrial,
    });
    sending.current = new AbortController();
    const options = { headers: ASYNC, onProgress: setSent, signal: sending.current.signal };
    return graph ? api.upload("PATCH", `/graphs/${graph.id}`, fields, options) : api.upload("POST", "/graphs", fields, options);
  }
  const action = useAction(() => send(Boolean(graph)), (job) => onSent(job, () => send(false)));
  const chosen = JSON.stringify([files.map(({ id, role, fields }) => [id, role, fields]), form.values]);
  useEffect(() => {
    action.reset();
    if (files.length || serial.current) onEdited();
  }, [chosen]);

  function add(chosen) {
    const others = files.filter(({ file }) => !chosen.some(({ name }) => name === file.name));
    setFiles([...others, ...chosen.map((file) => ({ id: ++serial.current, file }))]);
  }
  const card = ({ id, file }) => html`
    <${FileCard}
      key=${id}
      file=${file}
      graph=${graph}
      isFirst=${!first || first.id === id}
      onRead=${(read) => setFiles((all) => all.map((one) => (one.id === id ? { ...one, ...read } : one)))}
      onRemove=${() => setFiles(files.filter((one) => one.id !== id))}
    />`;
  const models = [...encoders.map((name) => [name, ENCODERS[name] ?? name]), ["", "None: compare exact words"]];
  const stop = action.busy && html`<button type="button" onClick=${() => sending.current.abort()}>Cancel</button>`;

  return html`
    <div class="stack">
      ${!graph && html`<${Steps} at=${files.length ? "Columns" : "File"} />`}
      <${DropZone} title="Choose files, or drop them here" multiple onFiles=${add}>
        A spreadsheet of texts or other columns is enough: CSV, Excel, Parquet or JSON. Or a graph, such as a table of links, GraphML or
        GEXF, perhaps with a table of its items and their features.
      <//>
      ${files.map(card)}
      ${files.length > 0 && html`
        <div class="card">
          <${Form} action=${action} submit=${graph ? "See what would change" : "Create the project"} disabled=${Boolean(blocked)} beside=${stop}>
            <div class="row fields">
              ${!graph && html`<${Field} form=${filled} name="name" label="Project name" required maxlength="200" />`}
              ${hasText && html`<${Field} form=${filled} name="encoder" options=${models} hint="It knows meanings, and runs inside the service." />`}
            </div>
            ${hasText && has("nodes").width > 2 && html`<${Check} form=${filled} name="feature_columns" hint="Ids, names and the like are left out." />`}
            ${has("features") && has("file") && html`<${Check} form=${filled} name="partial_features" hint="They take theirs from their neighbours." />`}
            ${!graph && !has("file") && html`
              <details>
                <summary>More options</summary>
                <div class="row fields"><${Field} form=${filled} name="neighbours" type="number" min="1" max="1000" placeholder="Automatic" hint="To the items most like it." /></div>
              </details>`}
            ${typeof blocked === "string" && html`<${Note} kind="warning">${blocked}<//>`}
            ${action.busy && html`<${Progress} label="Sending…" share=${sent} />`}
          <//>
        </div>`}
    </div>`;
}
