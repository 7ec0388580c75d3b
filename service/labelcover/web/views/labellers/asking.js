// Asking a language model about the items. Its cost is shown before any text leaves the service.

import { isWorking } from "../../core/api.js";
import { count, counted, when } from "../../core/format.js";
import { html, useEffect } from "../../core/preact.js";
import { useAction, useConstant, useGet, useSession } from "../../core/requests.js";
import { Act, Field, Form, Job, useForm } from "../../parts/forms.js";
import { Figures } from "../../parts/layout.js";
import { Loaded, Note, Warnings } from "../../parts/notices.js";

export function Asking({ graph, onProgress }) {
  const methods = useConstant("/methods");
  const runs = useGet("/llm-runs", { graph_id: graph.id, limit: 5 }, ({ items }) => items.some(isWorking) && 1000).data?.items ?? [];
  useEffect(onProgress, [runs.map(({ status, answered }) => `${status} ${answered}`).join()]);
  const shown = ({ llms }) => (llms.length
    ? html`<${Request} graph=${graph} llms=${llms} />`
    : html`<p class="muted">This service has no language model. Its operator can name one in the setting LABELCOVER_LLMS.</p>`);
  return html`<${Loaded} from=${methods}>${shown}<//>${runs.map((run) => html`<${Run} key=${run.id} run=${run} />`)}`;
}

function Request({ graph, llms }) {
  const { api } = useSession();
  const form = useForm({ llm: llms[0], which: "all", k: Math.min(300, graph.nodes) });
  const { llm, which, k } = form.values;
  const request = { graph_id: graph.id, llm, ...(which === "all" ? { all: true } : { k: Number(k) }) };
  const costing = useAction(async () => ({ values: form.values, ...(await api.post("/llm-runs", { ...request, dry_run: true })) }));
  const cost = costing.result?.values === form.values && costing.result;
  return html`
    <${Form} action=${costing} submit="See the cost" kind=${cost ? "" : "primary"} inline>
      <${Field} form=${form} name="llm" options=${llms} />
      <${Field} form=${form} name="which" label="About" options=${[["all", "Every item"], ["k", "The items that teach most"]]} />
      ${which === "k" && html`<${Field} form=${form} name="k" type="number" min="1" required />`}
    <//>
    ${cost && !cost.calls && html`<${Note}>It has answered all of those already.<//>`}
    ${cost?.calls > 0 && html`
      <${Figures} items=${{ Calls: cost.calls, "Tokens to send, about": cost.prompt_tokens, "Tokens to get, about": cost.completion_tokens }} />
      <${Warnings} of=${cost} />
      <details>
        <summary>The first prompt</summary>
        <div class="stack">${cost.messages.map(({ role, content }) => html`<div><small>${role}</small><p class="guidelines">${content}</p></div>`)}</div>
      </details>
      <p>${`The items' visible columns will be sent to the server of “${llm}”.`}</p>
      <div class="row"><${Act} class="primary" act=${() => api.post("/llm-runs", request)} then=${costing.reset}>Ask about ${counted(cost.calls, "item")}<//></div>`}`;
}

const Run = ({ run }) => html`
  <div class="stack entry">
    <p>${`“${run.llm}”, asked on ${when(run.created_at)}: ${count(run.answered)} of ${counted(run.calls, "item")} answered, for ${counted(run.prompt_tokens + run.completion_tokens, "token")}.`}</p>
    ${run.status !== "succeeded" && html`<${Job} job=${run} path="/llm-runs/${run.id}" doing="Asking" />`}
    <${Warnings} of=${run} />
  </div>`;
