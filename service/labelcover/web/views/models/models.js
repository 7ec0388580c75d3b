// Training, and the runs side by side.

import { isWorking } from "../../core/api.js";
import { count, percent, range } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAction, useConstant, useGet, useLive, useSession } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { Confirm } from "../../parts/dialog.js";
import { Field, Form, Job, useForm } from "../../parts/forms.js";
import { Card, Table, Tag, View } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";
import { methodOptions } from "../picks/strategy.js";
import { Audit } from "./audit.js";
import { LearningCurve } from "./learning-curve.js";
import { Run, runName } from "./run.js";

export function Models({ graph, query }) {
  return query.run ? html`<${Run} key=${query.run} graph=${graph} query=${query} />` : html`<${Runs} graph=${graph} />`;
}

function Runs({ graph }) {
  const { api } = useSession();
  const runs = useGet("/runs", { graph_id: graph.id, limit: 50 }, ({ items }) => (items.some(isWorking) ? 700 : 15_000));
  const finished = runs.data?.items.filter(({ status }) => status === "succeeded").map(({ id }) => id).join();
  const progress = useLive((signal) => finished !== undefined && api.get(`/graphs/${graph.id}/progress`, { signal }), [finished], 15_000);
  const known = progress.data || null;
  const latest = runs.data?.items[0];
  const unfinished = runs.data?.items.filter((run) => isWorking(run) || (run === latest && run.status !== "succeeded")) ?? [];
  const working = (run) => html`<${Job} key=${run.id} job=${run} path="/runs/${run.id}" doing="Training ${run.settings.model}" />`;
  return html`
    <${View} title="Models" about="Train a model on the labels as they stand, to measure it or to predict new texts. A finish trains its own, and needs none of these.">
      <div class="card stack"><${Training} graph=${graph} />${unfinished.map(working)}</div>
      <${Card} title="Runs">
        <${Loaded} from=${{ data: known ?? undefined, error: runs.error ?? progress.error }}>
          ${(data) => html`<${Comparison} graph=${graph} runs=${data.runs} />`}
        <//>
      <//>
      ${known && html`
        <${Card} title="Learning curve" actions=${html`<${Audit} graph=${graph} progress=${known} />`}>
          <${LearningCurve} progress=${known} />
        <//>`}
    <//>`;
}

function Training({ graph }) {
  const { api } = useSession();
  const models = useConstant("/methods").data?.models ?? [];
  const form = useForm({});
  const model = form.values.model ?? models[0]?.name;
  const action = useAction(() => api.post("/train", { graph_id: graph.id, model }));
  return html`
    <${Form} action=${action} submit="Train" inline>
      <${Field} form=${form} name="model" label="Model" value=${model} options=${methodOptions(models)} />
    <//>`;
}

function Comparison({ graph, runs }) {
  const { api } = useSession();
  if (!runs.length) return html`<p class="muted">No run has finished yet.</p>`;
  const share = (value) => (typeof value === "number" ? percent(value, 1) : "–");
  const columns = {
    Run: (run) => html`<a href=${projectLink(graph.id, "models", { run: run.id })}>${runName(run)}</a> ${run.stale && html`<${Tag} kind="warning">out of date<//>`}`,
    "Learnt from": (run) => count(run.labels),
    "Tested on": ({ metrics }) => count(metrics.held_out),
    Accuracy: ({ metrics }) => (metrics.interval ? html`<b>${share(metrics.accuracy)}</b><small>${range(metrics.interval)}</small>` : "Not measured"),
    "Macro F1": ({ metrics }) => share(metrics.macro_f1),
    "Predictions changed": (run) => share(run.changed),
    Actions: (run) => html`
      <${Confirm} class="small" button="Delete" aria-label="Delete the run ${runName(run)}" title="Delete this run?" act=${() => api.delete(`/runs/${run.id}`)}>
        Its predictions go with it. The labels stay.
      <//>`,
  };
  return html`
    <${Table} label="Runs" rows=${runs.toReversed()} rowKey="id" columns=${columns} />
    <small>A run is out of date once votes or data have changed. “Predictions changed” compares it with the run before.</small>`;
}
