// One run: how good it is, where it errs, and what it predicts.

import { isWorking } from "../../core/api.js";
import { count, fileName, nameNow, percent, range, when } from "../../core/format.js";
import { html, useState } from "../../core/preact.js";
import { useConstant, useGet } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { worded } from "../../core/wording.js";
import { Download } from "../../parts/forms.js";
import { Bar, Card, Figures, Scroller, Table, View } from "../../parts/layout.js";
import { JobState, Loaded, Note, Warnings } from "../../parts/notices.js";
import { Confusion } from "./confusion.js";
import { Predictions, TryText } from "./predictions.js";

export const runName = (run) => `${run.model ?? run.settings.model}, ${when(run.created_at, "medium")}`;

export function Run({ graph, query }) {
  const run = useGet(`/runs/${query.run}/summary`, {}, (job) => isWorking(job) && 700);
  const actions = html`
    <a class="button" href=${projectLink(graph.id, "models")}>All runs</a>
    <${Download} path="/graphs/${graph.id}/dataset" query=${{ run: query.run, format: "csv" }} name=${fileName(graph, "predictions.csv")}>Download predictions<//>`;
  const shown = (data) => (data.status === "succeeded" ? html`<${Results} graph=${graph} run=${data} query=${query} />` : html`<${JobState} job=${data} doing="Training" />`);
  return html`
    <${View} title=${run.data ? `Run of ${runName(run.data)}` : "Run"} about="In the download, a person's label takes the place of a prediction." actions=${actions}>
      <${Loaded} from=${run}>${shown}<//>
    <//>`;
}

function Results({ graph, run, query }) {
  const { metrics } = run;
  const progress = useGet(`/graphs/${graph.id}/progress`).data;
  const standing = progress?.runs.find(({ id }) => id === run.id);
  const aliases = useGet(`/graphs/${graph.id}/classes`).data?.aliases ?? {};
  const now = (name) => nameNow(name, aliases);
  const merged = run.classes.filter((name) => now(name) !== name);
  const named = (name) => (now(name) === name ? name : `${now(name)} (was ${name})`);
  const note = !metrics.held_out && progress?.audit.answered ? "The audit was labelled after this run. Train again to measure accuracy." : metrics.note && worded(metrics.note);
  const share = (value) => typeof value === "number" && percent(value, 1);
  const figures = {
    Accuracy: share(metrics.accuracy) || "Not measured",
    "95% interval": metrics.interval ? range(metrics.interval) : false,
    "Always guessing the commonest": share(metrics.majority_baseline),
    "Macro F1": share(metrics.macro_f1),
    "ROC AUC": typeof metrics.roc_auc === "number" && metrics.roc_auc.toFixed(2),
    "Learnt from": standing?.labels ?? false,
  };
  const bar = (value) => (typeof value === "number" ? html`<${Bar} share=${value} />` : "–");
  const columns = {
    Class: ({ label }) => named(label),
    "Tested on": (one) => count(one.held_out),
    "Found (recall)": (one) => bar(one.recall ?? one.accuracy),
    "Right when predicted (precision)": (one) => bar(one.precision),
  };
  return html`
    ${standing?.stale && html`<${Note} kind="warning">This run is out of date: votes or data have changed since it was trained.<//>`}
    ${merged.length > 0 && html`<${Note}>${`Since this run, ${merged.map((name) => `“${name}” became “${now(name)}”`).join(", ")}. Its predictions have the new names, here and in the download.`}<//>`}
    <${Warnings} of=${run} />
    <${Card} title="Accuracy" about=${note}>
      <${Figures} items=${figures} />
      ${metrics.held_out > 0 && html`<${Table} label="Accuracy by class" rows=${metrics.per_class.toSorted((a, b) => b.held_out - a.held_out)} columns=${columns} tall />`}
    <//>
    ${metrics.confusion && html`<${Confusion} labels=${metrics.confusion.labels.map(named)} counts=${metrics.confusion.counts} />`}
    <${Card} title="Predictions"><${Predictions} graph=${graph} run=${run} query=${query} now=${now} named=${named} /><//>
    ${graph.read_as.text_column && run.settings.model === "auto" && html`<${Card} title="Try a text" about="It is not stored."><${TryText} run=${run} now=${now} /><//>`}
    <${Diagnostics} run=${run} />`;
}

function Diagnostics({ run }) {
  const [open, setOpen] = useState(false);
  return html`
    <details class="card" onToggle=${({ target }) => setOpen(target.open)}>
      <summary>How predictions depend on the distance from a label</summary>
      ${open && html`<${Plots} run=${run} />`}
    </details>`;
}

function Plots({ run }) {
  const report = useConstant(`/runs/${run.id}/report`);
  function plot(picture) {
    const title = new DOMParser().parseFromString(picture, "image/svg+xml").querySelector("title").textContent;
    return html`<${Scroller} label=${title}><img alt=${title} src="data:image/svg+xml,${encodeURIComponent(picture)}" /><//>`;
  }
  return html`<${Loaded} from=${report}>${({ plots }) => html`<div class="split plots">${Object.values(plots).map(plot)}</div>`}<//>`;
}
