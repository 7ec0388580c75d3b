// What a run predicts, for the project's items and for a new text.

import { classesOf, percent } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAction, useGet, useSession } from "../../core/requests.js";
import { go, projectLink } from "../../core/route.js";
import { Field, Form, useForm } from "../../parts/forms.js";
import { Excerpt, Verdict } from "../../parts/item.js";
import { Bar, Pager, Table } from "../../parts/layout.js";
import { Empty, Loaded } from "../../parts/notices.js";
import { FindById } from "../labels/labels.js";

const ORDERS = [["confidence", "Least sure first"], ["-confidence", "Surest first"], ["upload", "As uploaded"]];

const renamed = (prediction, now) => ({ labels: [...new Set(classesOf(prediction).map(now))] });

/** `now` gives a class's present name, and `named` that with the run's own. */
export function Predictions({ graph, run, now, named, query: { label, order = ORDERS[0][0], node, offset } }) {
  const filters = node ? { node } : { label, order };
  const found = useGet(`/runs/${run.id}/predictions`, { ...filters, offset, limit: 15, with_data: true });
  const href = (next) => projectLink(graph.id, "models", { run: run.id, ...next });
  const inUrl = { values: { label, order }, set: (changes) => go(href({ label, order, ...changes })) };
  const leaning = (sources) => (sources.length ? `Leans most on ${sources.map((one) => `${one.node} (${now(one.label)})`).join(", ")}.` : "No labelled item is near.");
  const columns = {
    Item: (row) => html`<${Excerpt} node=${row.node} data=${row.data} />`,
    Prediction: (row) => html`<${Verdict} of=${renamed(row, now)} />${row.influence && html`<small>${leaning(row.influence)}</small>`}`,
    Confidence: (row) => html`<${Bar} share=${row.confidence} />`,
    Actions: !node && ((row) => html`<a href=${href({ node: row.node })} aria-label="Why, for ${row.node}?">Why?</a>`),
  };
  return html`
    <div class="row fields">
      <${Field} form=${inUrl} name="label" label="Class" options=${[["", "Any"], ...run.classes.map((name) => [name, named(name)])]} />
      <${Field} form=${inUrl} name="order" label="Order" options=${ORDERS} />
      <${FindById} key=${node} node=${node} onFind=${(id) => go(href({ node: id }))} />
    </div>
    <${Loaded} from=${found}>${(page) => html`
      ${page.items.length ? html`<${Table} label="Predictions" rows=${page.items} columns=${columns} />` : html`<${Empty} title="No predictions match" />`}
      ${node && html`<a href=${href({})}>Show all</a>`}
      <${Pager} page=${page} name="offset" query=${{ ...filters, offset }} href=${href} />`}
    <//>`;
}

export function TryText({ run, now }) {
  const { api } = useSession();
  const form = useForm({ text: "" });
  const action = useAction(async () => {
    const { text } = form.values;
    return { text, ...(await api.post(`/runs/${run.id}/predict`, { items: [{ text }] })).items[0] };
  });
  const guess = action.result?.text === form.values.text && action.result;
  const answer = html`<span role="status">${guess && html`<${Verdict} of=${renamed(guess, now)} /> ${percent(guess.confidence)} sure`}</span>`;
  return html`
    <${Form} action=${action} submit="Predict" kind="" beside=${answer}>
      <${Field} form=${form} name="text" label="Text" rows="2" required />
    <//>`;
}
