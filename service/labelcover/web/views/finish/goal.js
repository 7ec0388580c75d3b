// Saying how many errors the data set may have.

import { toPercentage, toShare } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAction, useGet, useSession } from "../../core/requests.js";
import { Field, Form, useForm } from "../../parts/forms.js";

const USUAL = { max_error: 0.05, confidence: 0.95, scope: "dataset", min_recall: {} };
const MOST_RECALLS = 100;
export const SCOPES = [["dataset", "The whole data set"], ["accepted", "The accepted predictions"]];
export const PERCENTAGE = { unit: "%", type: "number", step: "any", min: 0.001, max: 99.999 };

export function Goal({ graph, finish, submit, beside, onSet }) {
  const { api } = useSession();
  const { max_error: errors, confidence, scope, min_recall: recalls, seed } = finish ?? USUAL;
  const form = useForm({ max_error: toPercentage(errors), confidence: toPercentage(confidence), scope });
  const least = useForm(Object.fromEntries(Object.entries(recalls).map(([name, share]) => [`of ${name}`, toPercentage(share)])));
  const names = useGet(`/graphs/${graph.id}/classes`).data?.items.slice(0, MOST_RECALLS).map(({ name }) => name) ?? [];
  const action = useAction(() => {
    const wanted = Object.entries(least.values).filter(([, value]) => Number(value)).map(([key, value]) => [key.slice(3), toShare(value)]);
    const { values } = form;
    return api.put(`/graphs/${graph.id}/finish`, { max_error: toShare(values.max_error), confidence: toShare(values.confidence), scope: values.scope, min_recall: Object.fromEntries(wanted), seed });
  }, onSet);
  return html`
    <${Form} action=${action} submit=${submit} beside=${beside}>
      <div class="row fields">
        <${Field} form=${form} name="max_error" required ...${PERCENTAGE} hint="The fewer you allow, the more people have to label." />
      </div>
      <details open=${Object.keys(recalls).length > 0}>
        <summary>Confidence, and classes that must not be missed</summary>
        <div class="stack">
          <div class="row fields">
            <${Field} form=${form} name="scope" label="Among" options=${SCOPES} />
            <${Field} form=${form} name="confidence" required ...${PERCENTAGE} min="50" />
          </div>
          <p class="muted">A rare class can be missed whole within the errors that you allow. To rule that out, give the least share of it to find.</p>
          <div class="row fields">${names.map((name) => html`<${Field} key=${name} form=${least} name="of ${name}" label=${name} ...${PERCENTAGE} />`)}</div>
        </div>
      </details>
    <//>`;
}
