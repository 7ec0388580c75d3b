import { when } from "../../core/format.js";
import { html, useRef, useState } from "../../core/preact.js";
import { useAction, useGet, useSession } from "../../core/requests.js";
import { link } from "../../core/route.js";
import { Confirm } from "../../parts/dialog.js";
import { Field, Form, useForm } from "../../parts/forms.js";
import { Table } from "../../parts/layout.js";
import { Loaded, Note } from "../../parts/notices.js";

/** The service keeps no token, so the links that were made here are remembered until the tab is closed or reloaded. */
export function Invitations({ graph }) {
  const { api, links } = useSession();
  const path = `/graphs/${graph.id}/invitations`;
  const invitations = useGet(path);
  const form = useForm({ annotator: "" });
  async function invite(annotator, replace = false) {
    const { id, token } = await api.post(path, { annotator, replace });
    links.set(id, token);
  }
  const action = useAction(() => invite(form.values.annotator.trim()), () => form.set({ annotator: "" }));
  const columns = {
    Annotator: ({ annotator }) => annotator,
    Invited: (one) => when(one.created_at),
    Actions: ({ id, annotator, kind }) => html`
      ${kind === "person" && html`
        <${Confirm} class="small" button="New link" aria-label="New link for ${annotator}" title="Make a new link for ${annotator}?" act=${() => invite(annotator, true)}>
          The old one will stop working. Their answers stay.
        <//>`}
      <${Confirm} class="small" button="Revoke" aria-label="Revoke the invitation of ${annotator}" title="Revoke the invitation of ${annotator}?" act=${() => api.delete(`/invitations/${id}`)}>
        The link will stop working. Their answers stay.
      <//>`,
  };
  const listed = ({ items }) => items.length > 0 && html`
    ${items.filter(({ id }) => links.has(id)).map(({ id, annotator }) => html`<${NewLink} key=${id} annotator=${annotator} token=${links.get(id)} />`)}
    <${Table} label="Invitations" rows=${items} rowKey="id" columns=${columns} tall />`;
  return html`
    <${Form} action=${action} submit="Invite" inline>
      <${Field} form=${form} name="annotator" label="Annotator's name" required pattern=".*\\S.*" maxlength="200" />
    <//>
    <${Loaded} from=${invitations}>${listed}<//>`;
}

function NewLink({ annotator, token }) {
  const field = useRef();
  const [copied, setCopied] = useState(false);
  const href = location.origin + location.pathname + link("/invited", { token });
  const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  function copy() {
    field.current.select();
    setCopied(document.execCommand("copy")); // Unlike `navigator.clipboard`, this works on plain HTTP.
  }
  return html`
    <${Note} kind="good">
      <p role="status">Send this link to ${annotator}. It is shown until you reload the page.</p>
      <div class="row">
        <input class="grow" ref=${field} readonly value=${href} aria-label="The link of ${annotator}" />
        <button onClick=${copy}>${copied ? "Copied" : "Copy"}</button>
      </div>
      ${isLocal && html`<small>This address works on this computer only. For others, open this page at an address that they can reach.</small>`}
    <//>`;
}
