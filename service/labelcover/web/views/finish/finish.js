// Ending a project: the finish that runs by itself, or one audit of a fixed size, and the data set.

import { html } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { go, projectLink } from "../../core/route.js";
import { Confirm } from "../../parts/dialog.js";
import { Card, Steps, View } from "../../parts/layout.js";
import { Loaded } from "../../parts/notices.js";
import { Acceptance, Acceptances } from "./acceptance.js";
import { Dataset } from "./dataset.js";
import { FailedChecks } from "./errors.js";
import { Goal } from "./goal.js";
import { ByClass, Forecasts, Glance, useFinish } from "./standing.js";
import { Target } from "./target.js";

export function Finish({ graph, query }) {
  const finish = useFinish(graph);
  const list = useGet("/acceptances", { graph_id: graph.id, limit: 10 }, ({ items }) => items.length && 4000);
  const href = (next) => projectLink(graph.id, "finish", next);
  const back = html`<a class="button" href=${href({})}>Back</a>`;

  function shown([running, { items }]) {
    const acceptance = query.acceptance ? items.find(({ id }) => id === query.acceptance) : !running && items[0];
    const tries = items.length > 0 && html`<${Acceptances} items=${items} href=${href} />`;
    if (query.audit) {
      return html`
        <${Card} title="Accept predictions after one audit" about="People label a random sample of a run's predictions. That decides how many can stand, which may be none." actions=${back}>
          <${Target} graph=${graph} onStarted=${({ id }) => go(href({ acceptance: id }))} />
        <//>`;
    }
    if (query.goal || (!running && !acceptance)) {
      const beside = query.goal ? back : !query.setup && html`<a href=${href({ audit: 1 })}>Use one audit of a fixed size instead</a>`;
      return html`
        <${Card} title="How many errors do you allow?" about="The service then chooses what people label, trains a model, checks it, and says when the data set is done.">
          <${Goal} graph=${graph} finish=${running} submit=${running ? "Change the target" : "Start labelling"} beside=${beside} onSet=${() => go(running ? href({}) : projectLink(graph.id, "label"))} />
        <//>
        ${!query.setup && !query.goal && html`<${Dataset} graph=${graph} />`}`;
    }
    if (!acceptance) return html`<${Running} graph=${graph} finish=${running} href=${href} />${tries}`;
    const isDecided = acceptance.state === "decided";
    return html`
      <${Acceptance} key=${acceptance.id} graph=${graph} acceptance=${acceptance} href=${href} />
      ${isDecided && html`<${FailedChecks} graph=${graph} path="/acceptances/${acceptance.id}" version=${acceptance.errors} />`}
      ${(items.length > 1 || running) && tries}
      <${Dataset} graph=${graph} acceptance=${isDecided && acceptance} isDone=${acceptance.remaining === 0} isBlind=${!isDecided} />`;
  }
  const both = { data: finish.data === undefined || !list.data ? undefined : [finish.data, list.data], error: finish.error ?? list.error };
  return html`
    <${View} title="Finish" about="A project is done when every item has a label that you can defend.">
      ${query.setup && html`<${Steps} at="Errors allowed" />`}
      <${Loaded} from=${both}>${shown}<//>
    <//>`;
}

function Running({ graph, finish, href }) {
  const { api } = useSession();
  const [path, isDone] = [`/graphs/${graph.id}/finish`, finish.state === "done"];
  const actions = html`
    ${!isDone && html`<a class="button primary" href=${projectLink(graph.id, "label")}>Label items</a>`}
    <a class="button" href=${href({ goal: 1 })}>Change the target</a>
    <${Confirm} button="Stop" title="Stop finishing?" act=${() => api.delete(path)}>
      Nothing stays accepted, and the queue goes back to ordinary picks. All labels and checks are kept, and count if you start again.
    <//>`;
  const dataset = html`<${Dataset} key=${finish.state} graph=${graph} isDone=${isDone} isBlind=${!isDone} />`;
  return html`
    <${Glance} graph=${graph} finish=${finish} actions=${actions} />
    ${isDone && dataset}
    <div class="split"><${Forecasts} finish=${finish} /><${ByClass} graph=${graph} finish=${finish} /></div>
    <${FailedChecks} graph=${graph} path=${path} version="${finish.tries} ${finish.labelled} ${finish.checked}" />
    ${!isDone && dataset}`;
}
