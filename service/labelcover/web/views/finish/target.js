// Setting what an acceptance is to promise, with a forecast of what that will take.

import { count, counted, toShare } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAction, useAnswer, useGet, useSession } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { Field, Form, useForm } from "../../parts/forms.js";
import { Empty, Loaded, Note } from "../../parts/notices.js";
import { runName } from "../models/run.js";
import { PERCENTAGE, SCOPES } from "./goal.js";

const TYPING_MS = 300;

export function Target({ graph, onStarted }) {
  const progress = useGet(`/graphs/${graph.id}/progress`);
  function shown({ runs, statuses }) {
    if (!statuses.unlabelled && !statuses.skipped) return html`<${Empty} title="People have answered every item">There is nothing left to predict.<//>`;
    const usable = runs.filter((run) => run.graph_version === graph.version).reverse();
    if (usable.length) return html`<${Terms} graph=${graph} runs=${usable} onStarted=${onStarted} />`;
    return html`<${Empty} title="There are no predictions yet"><a class="button primary" href=${projectLink(graph.id, "models")}>Train a model</a><//>`;
  }
  return html`<${Loaded} from=${progress}>${shown}<//>`;
}

function Terms({ graph, runs, onStarted }) {
  const { api } = useSession();
  const form = useForm({ run: runs[0].id, max_error: 5, scope: "accepted", confidence: 95, audit_size: "" });
  const { run, max_error: errors, scope, confidence, audit_size: size } = form.values;
  const request = { run_id: run, max_error: toShare(errors), scope, confidence: toShare(confidence), audit_size: Number(size) || null };
  const isValid = errors > 0 && errors < 100 && confidence >= 50 && confidence < 100;

  async function ask(signal) {
    await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
    if (!isValid) throw new Error("“Errors allowed” is above 0% and below 100%, and “Confidence” from 50% to below 100%.");
    return api.post("/acceptances", { ...request, dry_run: true }, { signal });
  }
  const forecast = useAnswer(ask, Object.values(request));
  const action = useAction(async () => {
    const made = await api.post("/acceptances", request);
    // Ordinary picks would go on to items that are about to be accepted. If this fails, the next screen offers it.
    await api.put(`/graphs/${graph.id}/queue`, { acceptance: made.id }).catch(() => {});
    return made;
  }, onStarted);

  const foreseen = ({ audit_size: audit, forecast: likely, forecast_range: [low, high], unlabelled }) => html`
    <${Note} kind=${likely ? "info" : "warning"}>
      <p>People label an audit of <b>${counted(audit, "item")}</b>. ${unlabelled > audit
        ? html`About <b>${count(likely)}</b> of the other ${count(unlabelled - audit)} should then be accepted${low < high && `, likely from ${count(low)} to ${count(high)}`}.`
        : "That is all that is left, so no prediction is needed."}</p>
      ${!likely && unlabelled > audit && html`<p>To get further, allow more errors, or label more items and train again.</p>`}
      <small>This forecast trusts the model's own confidence. Only the audit gives a promise.</small>
    <//>`;
  const share = { form, ...PERCENTAGE, required: true };
  return html`
    <${Form} action=${action} submit="Start the audit" disabled=${!forecast.data}>
      <div class="row fields">
        <${Field} name="max_error" ...${share} />
        <${Field} form=${form} name="scope" label="Among" options=${SCOPES} />
        <${Field} name="confidence" ...${share} />
      </div>
      <div class="row fields">
        <${Field} form=${form} name="run" label="Predictions of" options=${runs.map((one) => [one.id, `${runName(one)}, from ${counted(one.labels, "label")}`])} />
        <${Field} form=${form} name="audit_size" type="number" min="1" placeholder="Automatic" />
      </div>
      ${runs.find(({ id }) => id === run).stale && html`<${Note} kind="warning">Votes have changed since this run. <a href=${projectLink(graph.id, "models")}>A new one</a> may get more accepted.<//>`}
      <div aria-live="polite"><${Loaded} from=${forecast} busy="Working out a forecast…">${foreseen}<//></div>
    <//>`;
}
