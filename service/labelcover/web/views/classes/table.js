// The listed classes: their order, their names and their descriptions.

import { count } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useSession } from "../../core/requests.js";
import { DialogForm, Opens } from "../../parts/dialog.js";
import { Act, Field, useForm } from "../../parts/forms.js";
import { Table, Tag } from "../../parts/layout.js";
import { Note } from "../../parts/notices.js";

export function ClassTable({ items, path, edit }) {
  const without = (name) => (all) => all.filter((one) => one.name !== name);
  function raised(name, all) {
    const at = all.findIndex((one) => one.name === name);
    return at > 0 ? all.toSpliced(at - 1, 2, all[at], all[at - 1]) : all;
  }
  const button = (words, one, change) => html`
    <${Act} class="small" aria-label="${words} ${one.name}" act=${() => edit(change)}>${words}<//>`;
  const columns = {
    Class: (one) => html`<b>${one.name}</b> ${!one.listed && html`<${Tag} kind="warning">not on the list<//>`}<small>${one.description}</small>`,
    Labels: (one) => count(one.count),
    Actions: (one, at) => html`
      ${one.listed && at > 0 && button("Move up", one, (all) => raised(one.name, all))}
      <${Opens} class="small" button="Edit" aria-label="Edit ${one.name}" title="Edit ${one.name}">
        ${(close) => html`<${Editing} ...${{ one, items, path, edit, close }} />`}
      <//>
      ${one.listed ? button("Remove", one, without(one.name)) : button("Add", one, (all) => [...without(one.name)(all), one])}`,
  };
  return html`<${Table} label="Classes" rows=${items} rowKey="name" columns=${columns} tall />`;
}

function Editing({ one, items, path, edit, close }) {
  const { api } = useSession();
  const form = useForm({ name: one.name, description: one.description });
  const name = form.values.name.trim();
  const into = name !== one.name && items.find((other) => other.name === name);
  async function act() {
    if (name !== one.name) await api.post(`${path}/merge`, { from: [one.name], to: name });
    const { description } = form.values;
    if (into || description === one.description) return;
    await edit((all) => (all.some((other) => other.name === name) ? all : [...all, { name }]).map((other) => (other.name === name ? { name, description } : other)));
  }
  return html`
    <${DialogForm} submit=${into ? "Merge" : "Save"} ...${{ act, close }}>
      <${Field} form=${form} name="name" label="Name" required pattern=".*\\S.*" maxlength="200" hint="Its votes follow a new name. Give another class's name to merge the two." />
      ${into
        ? html`<${Note} kind="warning">All votes for ${one.name} will become ${name}. This cannot be undone.<//>`
        : html`<${Field} form=${form} name="description" label="Description" rows="3" maxlength="2000" />`}
    <//>`;
}
