// The class list, the guidelines, and the rules for votes.

import { count, counted } from "../core/format.js";
import { html, useRef } from "../core/preact.js";
import { useAction, useGet, useSession } from "../core/requests.js";
import { projectLink } from "../core/route.js";
import { SENTENCES } from "../core/wording.js";
import { DialogForm, Opens } from "../parts/dialog.js";
import { Act, Check, Field, Form, useForm } from "../parts/forms.js";
import { Card, Table, Tag, View } from "../parts/layout.js";
import { Loaded, Note, Warnings } from "../parts/notices.js";

export function Classes({ graph }) {
  const { api } = useSession();
  const path = `/graphs/${graph.id}/classes`;
  const list = useGet(path, {}, 15_000);
  /** Change the list as it is now, which another lead may have edited. */
  async function edit(change) {
    const { items, version } = await api.get(path);
    return api.put(path, { items: change(items.filter(({ listed }) => listed)), version });
  }
  const shared = { path, edit, then: list.reload };
  const start = list.data?.items.length > 0 && html`<a class="button" href=${projectLink(graph.id, "label")}>Start labelling</a>`;
  return html`
    <${View} title="Classes" about="What an item can be labelled as. The first ten get the keys 1 to 0." actions=${start}>
      <${Loaded} from=${list}>${(data) => html`
        <${Card} title=${data.items.length ? counted(data.items.length, "class", "classes") : "No classes yet"}>
          <${Warnings} of=${data} />
          ${data.items.length > 0 && html`<${ClassTable} items=${data.items} ...${shared} />`}
          <${Adding} ...${shared} />
        <//>
        <${Card} title="Guidelines and rules"><${Rules} list=${data} ...${shared} /><//>`}
      <//>
    <//>`;
}

function ClassTable({ items, path, edit, then }) {
  const without = (name) => (all) => all.filter((one) => one.name !== name);
  function raised(name, all) {
    const at = all.findIndex((one) => one.name === name);
    return at > 0 ? all.toSpliced(at - 1, 2, all[at], all[at - 1]) : all;
  }
  const button = (words, one, change) => html`
    <${Act} class="small" aria-label="${words} ${one.name}" act=${() => edit(change)} then=${then}>${words}<//>`;
  const columns = {
    Class: (one) => html`<b>${one.name}</b> ${!one.listed && html`<${Tag} kind="warning">not on the list<//>`}<small>${one.description}</small>`,
    Labels: (one) => count(one.count),
    Actions: (one, at) => html`
      ${one.listed && at > 0 && button("Move up", one, (all) => raised(one.name, all))}
      <${Opens} class="small" button="Edit" aria-label="Edit ${one.name}" title="Edit ${one.name}">
        ${(close) => html`<${Editing} ...${{ one, items, path, edit, then, close }} />`}
      <//>
      ${one.listed ? button("Remove", one, without(one.name)) : button("Add", one, (all) => [...without(one.name)(all), one])}`,
  };
  return html`<${Table} label="Classes" rows=${items} rowKey="name" columns=${columns} tall />`;
}

function Editing({ one, items, path, edit, then, close }) {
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
    <${DialogForm} submit=${into ? "Merge" : "Save"} ...${{ act, then, close }}>
      <${Field} form=${form} name="name" label="Name" required pattern=".*\\S.*" maxlength="200" hint="Its votes follow a new name. Give another class's name to merge the two." />
      ${into
        ? html`<${Note} kind="warning">All votes for ${one.name} will become ${name}. This cannot be undone.<//>`
        : html`<${Field} form=${form} name="description" label="Description" rows="3" maxlength="2000" />`}
    <//>`;
}

/** A line is a name, perhaps with a description after a colon and a space, or after a spreadsheet's tab. */
function parsed(text) {
  const lines = text.split("\n").map((line) => line.split(/(?:: |\t)(.*)/).map((part) => part.trim()));
  return lines.filter(([name]) => name).map(([name, description]) => ({ name, description }));
}

function Adding({ edit, then }) {
  const form = useForm({ lines: "" });
  const merged = (all) => {
    const byName = new Map(all.map((one) => [one.name, one]));
    for (const { name, description } of parsed(form.values.lines)) byName.set(name, { name, description: description || byName.get(name)?.description });
    return [...byName.values()];
  };
  const action = useAction(() => edit(merged), () => {
    form.set({ lines: "" });
    then();
  });
  return html`
    <${Form} action=${action} submit="Add classes">
      <${Field} form=${form} name="lines" label="New classes, one on each line" rows="3" required
        placeholder=${"billing: Charges, invoices and ways to pay\ndelivery: Shipping, tracking and late parcels"}
        hint="A description may follow a colon. Annotators see it, and with a language model it guides the first predictions." />
    <//>`;
}

function Rules({ list: { guidelines, closed, multi_label, consensus }, path, then }) {
  const { api } = useSession();
  const read = useRef({ guidelines, closed, multi_label, consensus });
  const form = useForm(read.current);
  /** Only what was edited here is sent, and not over another lead's edit of the same field. */
  async function save() {
    const now = await api.get(path);
    const edits = Object.entries(form.values).filter(([name, value]) => value !== read.current[name]);
    if (edits.some(([name, value]) => now[name] !== read.current[name] && now[name] !== value)) throw new Error(SENTENCES.class_list_changed());
    const saved = await api.put(path, { ...Object.fromEntries(edits), version: now.version });
    read.current = Object.fromEntries(Object.keys(read.current).map((name) => [name, saved[name]]));
    form.set(read.current);
    return saved;
  }
  const action = useAction(save, then);
  const rules = [["weighted", "Reliable annotators count for more"], ["majority", "The majority wins"]];
  return html`
    <${Form} action=${action} submit="Save" done="Saved">
      <${Field} form=${form} name="guidelines" label="Guidelines" rows="4" hint="Shown beside every item." />
      <${Check} form=${form} name="closed" hint="Otherwise annotators can type new ones." />
      <${Check} form=${form} name="multi_label" hint="An item may then have any number of them, or none." />
      <div class="row fields"><${Field} form=${form} name="consensus" label="When votes differ" options=${rules} /></div>
    <//>`;
}
