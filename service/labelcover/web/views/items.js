// Searching the items, and labelling or erasing a selection of them.

import { count, counted, verdict } from "../core/format.js";
import { html, useState } from "../core/preact.js";
import { useGet, useSession } from "../core/requests.js";
import { go, LONGEST_QUERY, projectLink, withQuery } from "../core/route.js";
import { Confirm, DialogForm, Opens } from "../parts/dialog.js";
import { Act, Field, Form, useForm } from "../parts/forms.js";
import { Excerpt, Verdict } from "../parts/item.js";
import { Pager, Table, View } from "../parts/layout.js";
import { Empty, Loaded, Note } from "../parts/notices.js";
import { ClassPicker } from "../parts/picker.js";
import { useRows } from "./finish/dataset.js";
import { useFinish } from "./finish/standing.js";
import { leadsName } from "./label/name.js";
import { Change } from "./labels/ruling.js";

const [ROWS, MOST_SELECTED] = [25, 1000];

export function Items({ graph, query: { q, similar_to: like, offset } }) {
  const search = { q, similar_to: like };
  return html`
    <${View} title="Items" about="Find items by their words or by their likeness to one, and label many at once.">
      <div class="card stack"><${Results} key=${JSON.stringify(search)} graph=${graph} search=${search} offset=${offset} /></div>
    <//>`;
}

function Results({ graph, search, offset }) {
  const { api } = useSession();
  const [path, href] = [`/graphs/${graph.id}/nodes`, (next) => projectLink(graph.id, "items", next)];
  const found = useGet(path, { ...search, offset, limit: ROWS, with_labels: true });
  // Until then no prediction is shown, since the lead may yet answer checks.
  const isDone = useFinish(graph).data?.state === "done";
  const rows = useRows(graph, (isDone && found.data?.items.map(({ id }) => id)) || []);
  const form = useForm({ q: search.q ?? "" });
  /** Each selected item under its id, and what was done with the last selection. */
  const [{ selected, done }, setState] = useState({ selected: new Map() });
  const select = (items) => setState({ selected: new Map(items.map((one) => [one.id, one])) });
  const toggle = (item) => select(selected.has(item.id) ? [...selected.values()].filter(({ id }) => id !== item.id) : [...selected.values(), item]);
  const everything = () => api.get(withQuery(path, { ...search, limit: MOST_SELECTED, with_labels: true }));

  const columns = {
    Selected: (item) => html`<input type="checkbox" aria-label="Select ${item.id}" checked=${selected.has(item.id)} onChange=${() => toggle(item)} />`,
    Item: ({ id, data }) => html`<${Excerpt} node=${id} data=${data} />`,
    Label: (item) => (rows.get(item.id)?.source === "accepted" ? html`<${Verdict} of=${rows.get(item.id)} /><small>Accepted prediction</small>` : html`<${Verdict} of=${item} />`),
    Actions: ({ id, data, status }) => html`
      <a class="button small" aria-label="Like ${id}" href=${href({ similar_to: id })}>Like this</a>
      <${Change} graph=${graph} node=${id} data=${data} button=${status ? "Change" : "Label"} />`,
  };
  function listed({ total = graph.nodes, ...page }) {
    if (!total) return html`<${Empty} title="No item has those words"><a href=${href({})}>Show all</a><//>`;
    return html`
      <div class="row">
        <b role="status">${search.similar_to ? `The items most like ${search.similar_to}` : counted(total, "item")}</b>
        <button class="small" onClick=${() => select([...selected.values(), ...page.items])}>Select this page</button>
        ${search.q && total > ROWS && total <= MOST_SELECTED && html`<${Act} class="small" act=${everything} then=${({ items }) => select(items)}>Select all ${count(total)}<//>`}
      </div>
      ${selected.size > 0 && html`<${Selection} graph=${graph} items=${[...selected.values()]} onDone=${(text) => setState({ selected: new Map(), done: text })} />`}
      <${Table} label="Items" rows=${page.items} rowKey="id" columns=${columns} />
      <${Pager} page=${page} name="offset" query=${{ ...search, offset }} href=${href} />`;
  }
  return html`
    <${Form} action=${{ run: () => go(href({ q: form.values.q.trim() })) }} submit="Search" inline>
      <${Field} form=${form} name="q" type="search" size="32" placeholder='Such as refund "not arrived"' />
    <//>
    ${done && html`<div role="status"><${Note} kind="good">${done}<//></div>`}
    <${Loaded} from=${found}>${listed}<//>`;
}

function Selection({ graph, items, onDone }) {
  const { api } = useSession();
  const these = counted(items.length, "item");
  function erase() {
    const path = withQuery(`/graphs/${graph.id}/nodes`, { node: items.map(({ id }) => id) });
    if (path.length > LONGEST_QUERY) throw new Error("That is too many to erase at once. Select fewer.");
    return api.delete(path);
  }
  return html`
    <div class="row selection">
      <b>${these} selected</b>
      <${Opens} class="primary" button="Label them" title="Label ${these}">
        ${(close) => html`<${Labelling} graph=${graph} items=${items} close=${close} onDone=${onDone} />`}
      <//>
      <${Confirm} button="Erase" title="Erase ${these}?" act=${erase} then=${() => onDone(`Erased: ${these}.`)}>
        Their cells, links and labels will be gone for good, from every version, run and download.
      <//>
      <button class="quiet" onClick=${() => onDone(null)}>Select none</button>
    </div>`;
}

function Labelling({ graph, items, close, onDone }) {
  const { api, me } = useSession();
  const classes = useGet(`/graphs/${graph.id}/classes`);
  const [vote, setVote] = useState();
  if (!vote) return html`<${Loaded} from=${classes}>${(list) => html`<${ClassPicker} list=${list} node="" onVote=${setVote} />`}<//>`;

  const these = `${counted(items.length, "item")} as ${verdict(vote)}`;
  const differing = items.filter((one) => one.status === "labelled" && verdict(one) !== verdict({ ...vote, labels: vote.labels?.toSorted() })).length;
  const act = () => api.post(`/graphs/${graph.id}/labels`, { labels: items.map(({ id }) => ({ node: id, ...vote })), annotator: leadsName(me), blind: false });
  return html`
    <${DialogForm} submit="Label ${these}" act=${act} then=${() => onDone(`Labelled: ${these}.`)} close=${close}>
      <p>The model learns from these labels, and the data set takes them as right. Since you chose the items, none counts as a check of the model.</p>
      ${differing > 0 && html`<${Note} kind="warning">${`Labelled otherwise now: ${counted(differing, "item")}. Your own answers are replaced, and where another person's differs, the item goes to review.`}<//>`}
    <//>`;
}
