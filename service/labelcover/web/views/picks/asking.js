// The request for a batch of picks, beside the curve of what each budget buys.

import { ASYNC } from "../../core/api.js";
import { counted, percent, toShare } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAction, useConstant, useSession } from "../../core/requests.js";
import { go, projectLink } from "../../core/route.js";
import { Chart } from "../../parts/chart.js";
import { Check, Field, Form, useForm } from "../../parts/forms.js";
import { Empty, Loaded } from "../../parts/notices.js";
import { StrategyFields, useStrategies } from "./strategy.js";

const RADII = [1, 2, 3];
const HOLD_SECONDS = 7 * 24 * 3600;
/** The strategy that the service's curve is of. */
const CURVED = "cover";

export function Asking({ graph }) {
  const { api } = useSession();
  const strategies = useStrategies();
  const form = useForm({ strategy: CURVED, goal: "k", k: Math.min(10, graph.nodes), g: 90, r: 2 });
  const { values } = form;
  const { optimises, weighs, needs_class: needsClass } = strategies.find(({ name }) => name === values.strategy) ?? {};
  const goals = [["k", "A number of items"], optimises && ["g", "A share to cover"], weighs && ["budget", "A budget to spend"]].filter(Boolean);
  const goal = goals.some(([name]) => name === values.goal) ? values.goal : "k";
  const request = {
    graph_id: graph.id,
    strategy: values.strategy,
    [goal]: goal === "g" ? toShare(values.g) : Number(values[goal]),
    r: Number(values.r),
    class: needsClass ? values.class : null,
    cost_column: (weighs && goal !== "k" && values.cost_column) || null,
    importance_column: (weighs && values.importance_column) || null,
    optimize: Boolean(optimises && values.optimize),
    reserve: values.hold ? HOLD_SECONDS : null,
    with_data: true,
  };
  const action = useAction(() => api.post("/recommend", request, { headers: ASYNC }), ({ id }) => go(projectLink(graph.id, "picks", { id })));

  const row = useConstant(`/graphs/${graph.id}/nodes`, { limit: 20 }).data?.items.flatMap(({ data }) => Object.entries(data)) ?? [];
  const numeric = [...new Set(row.filter(([, value]) => value !== "" && !Number.isNaN(Number(value))).map(([name]) => name))];
  const amount = { k: { min: 1 }, g: { unit: "%", min: 0.01, max: 100, step: "any" }, budget: { min: 0, step: "any" } }[goal];
  const hasCurve = values.strategy === CURVED && goal !== "budget" && !request.cost_column && !request.importance_column;
  return html`
    <div class="split">
      <${Form} action=${action} submit="Pick">
        <${StrategyFields} graph=${graph} form=${form} strategies=${strategies} />
        <div class="row fields">
          <${Field} form=${form} name="goal" label="Goal" value=${goal} options=${goals.filter(([name]) => name !== "budget" || numeric.length)} />
          <${Field} form=${form} name=${goal} type="number" required ...${amount} />
          <${Field} form=${form} name="r" label="Reach" options=${RADII.map((r) => [r, counted(r, "link")])} />
        </div>
        <small>An item is covered if a pick or a label is within reach of it.</small>
        ${weighs && numeric.length > 0 && html`
          <div class="row fields">
            ${goal !== "k" && html`<${Field} form=${form} name="cost_column" options=${[["", "None"], ...numeric]} required=${goal === "budget"} />`}
            <${Field} form=${form} name="importance_column" options=${[["", "None"], ...numeric]} />
          </div>`}
        ${optimises && html`<${Check} form=${form} name="optimize" hint="For up to 10 seconds." />`}
        <${Check} form=${form} name="hold" label="Hold them for a week" hint="So that neither the queue nor other picks give them to someone else." />
      <//>
      ${hasCurve
        ? html`<${Curve} graph=${graph} request=${request} form=${form} />`
        : html`<${Empty} title="No forecast for this request">Its curve comes with its picks.<//>`}
    </div>`;
}

function Curve({ graph, request: { r, k, g }, form }) {
  const most = [10, 20, 50, 100, 200].find((one) => one >= graph.nodes / 8) ?? 500;
  const curves = useConstant(`/graphs/${graph.id}/curve`, { r: RADII.join(), k: most });
  function drawn({ items }) {
    const shareAt = ({ coverage }, picks) => coverage[Math.min(picks, coverage.length) - 1] ?? 0;
    const series = items.map((curve) => ({
      name: `Reach ${curve.r}`,
      faint: curve.r !== r,
      points: Array.from({ length: most + 1 }, (_, picks) => [picks, shareAt(curve, picks)]),
    }));
    const own = items.find((curve) => curve.r === r);
    const picks = k ?? own.coverage.findIndex((share) => share >= g) + 1;
    const marker = Number.isInteger(picks) && picks >= 1 && picks <= most && [picks, shareAt(own, picks)];
    return html`
      <${Chart} label="Forecast of the share covered by each number of picks" xLabel="Picks" series=${series} marker=${marker}
        onPick=${(x) => form.set({ goal: "k", k: Math.max(1, Math.round(x)) })}>
        ${marker && html`<b>Forecast: ${counted(picks, "pick")} would cover ${percent(marker[1], 1)}. </b>`}
        It starts from no labels. Your picks will count the stored labels too, and so may do better.
      <//>`;
  }
  return html`<div><${Loaded} from=${curves} busy="Working out the curve…">${drawn}<//></div>`;
}
