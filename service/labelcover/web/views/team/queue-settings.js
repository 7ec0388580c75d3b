import { toPercentage, toShare } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAction, useSession } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { Act, Field, Form, useForm } from "../../parts/forms.js";
import { Note, Warnings } from "../../parts/notices.js";
import { StrategyFields, useStrategies } from "../picks/strategy.js";

export function QueueSettings({ graph, queue }) {
  const { api } = useSession();
  const path = `/graphs/${graph.id}/queue`;
  const strategies = useStrategies();
  const form = useForm({
    strategy: queue.strategy,
    class: queue.class,
    overlap: toPercentage(queue.overlap),
    review: toPercentage(queue.review),
    lease: queue.lease / 60,
  });
  const picksFreely = !queue.acceptance && !queue.finishing;
  const action = useAction(() => {
    const { strategy, overlap, review, lease } = form.values;
    const wanted = strategies.find(({ name }) => name === strategy)?.needs_class ? form.values.class : null;
    const picking = picksFreely && { strategy, class: wanted };
    return api.put(path, { ...picking, overlap: toShare(overlap), review: toShare(review), lease: 60 * lease });
  });
  const share = { form, unit: "%", type: "number", min: 0, max: 100, step: "any", required: true };
  return html`
    <${Warnings} of=${queue} />
    ${queue.finishing && html`<${Note}>The queue serves what <a href=${projectLink(graph.id, "finish")}>the finish</a> needs.<//>`}
    ${queue.acceptance && !queue.finishing && html`
      <${Note}>
        <p>The queue serves <a href=${projectLink(graph.id, "finish", { acceptance: queue.acceptance })}>an acceptance</a>: its audit, and then the items that it leaves over.</p>
        <${Act} class="small" act=${() => api.put(path, { strategy: queue.strategy })}>Go back to ordinary picks<//>
      <//>`}
    <${Form} action=${action} submit="Save" done="Saved">
      ${picksFreely && html`<${StrategyFields} graph=${graph} form=${form} strategies=${strategies} />`}
      <div class="row fields">
        <${Field} name="overlap" ...${share} hint="Given to a second person, to measure agreement." />
        <${Field} name="review" ...${share} hint="Labels that are likely wrong, given to another person." />
        <${Field} form=${form} name="lease" type="number" min="0.01" step="any" required hint="After that, someone else may get it." />
      </div>
    <//>`;
}
