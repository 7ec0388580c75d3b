// Choosing a strategy among those that the service lists.

import { html, useId } from "../../core/preact.js";
import { useConstant, useGet } from "../../core/requests.js";
import { Field } from "../../parts/forms.js";

/** Those that pick items which have no votes yet. */
export const useStrategies = () => useConstant("/methods").data?.strategies.filter(({ revisits }) => !revisits) ?? [];

export const methodOptions = (methods) => methods.map(({ name, summary }) => [name, `${summary.replace("node", "item")} (${name})`]);

export function StrategyFields({ graph, form, strategies }) {
  const needsClass = strategies.find(({ name }) => name === form.values.strategy)?.needs_class;
  return html`
    <div class="row fields">
      <${Field} form=${form} name="strategy" label="Strategy" options=${methodOptions(strategies)} />
      ${needsClass && html`<${WantedClass} graph=${graph} form=${form} />`}
    </div>`;
}

function WantedClass({ graph, form }) {
  const [classes, id] = [useGet(`/graphs/${graph.id}/classes`), useId()];
  return html`
    <${Field} form=${form} name="class" list=${id} required />
    <datalist id=${id}>${classes.data?.items.map(({ name }) => html`<option value=${name} />`)}</datalist>`;
}
