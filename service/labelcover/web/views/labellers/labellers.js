// Language models and rules whose answers are evidence, and how good each is.

import { count, counted, percent, range } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { projectLink, withQuery } from "../../core/route.js";
import { Confirm } from "../../parts/dialog.js";
import { Card, Table, View } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";
import { Asking } from "./asking.js";

export function Labellers({ graph }) {
  const team = useGet(`/graphs/${graph.id}/annotators`, {}, 15_000);
  const upload = html`<a class="button" href=${projectLink(graph.id, "labels", { upload: 1, source: "model" })}>Upload their answers</a>`;
  return html`
    <${View} title="Cheap labellers" about="A language model's or a rule's answers are guesses. The model learns how far to trust each labeller, so people need to label less.">
      <${Card} title="How good each is" actions=${upload}>
        <${Loaded} from=${team}>${({ items }) => html`<${Measured} graph=${graph} labellers=${items.filter(({ kind }) => kind === "model")} />`}<//>
      <//>
      <${Card} title="Ask a language model"><${Asking} graph=${graph} onProgress=${team.reload} /><//>
    <//>`;
}

function Measured({ graph, labellers }) {
  const { api } = useSession();
  if (!labellers.length) return html`<p class="muted">There are no guesses yet.</p>`;
  const columns = {
    Name: ({ name }) => html`<a href=${projectLink(graph.id, "labels", { annotator: name })}>${name}</a>`,
    Guesses: ({ votes }) => count(votes),
    Right: ({ accuracy, interval, measured_on: labels }) => (accuracy === null
      ? "Not measured yet"
      : html`<b>${percent(accuracy)}</b><small>${`${range(interval)}, on ${counted(labels, "label")}`}</small>`),
    "Usual mistakes": ({ confusions }) => (confusions.length ? confusions.slice(0, 3).map(({ guess, label, share }) => html`<small>${`Says ${guess} where it is ${label}: ${percent(share)}`}</small>`) : "–"),
    Actions: ({ name }) => html`
      <${Confirm} class="small" button="Remove" aria-label="Remove ${name}" title="Remove the guesses of ${name}?" act=${() => api.delete(withQuery(`/graphs/${graph.id}/labels`, { annotator: name }))}>
        People's labels stay.
      <//>`,
  };
  return html`
    <${Table} label="Cheap labellers" rows=${labellers} rowKey="name" columns=${columns} />
    <small>Each is measured on items that were drawn at random, such as a finish's checks or an audit, once people have labelled those.</small>`;
}
