// An annotator's own answers, from which one can be brought back to the desk and corrected.

import { counted, when } from "../../core/format.js";
import { html, useLayoutEffect } from "../../core/preact.js";
import { useGet } from "../../core/requests.js";
import { Field, useForm } from "../../parts/forms.js";
import { Excerpt, Verdict } from "../../parts/item.js";
import { Table } from "../../parts/layout.js";
import { Empty, Loaded } from "../../parts/notices.js";

const ROWS = 20;
const STATUSES = [["", "All"], ["labelled", "Labelled"], ["skipped", "Skipped"], ["unlabelable", "Cannot be labelled"]];

/** It is read again as answers that were on their way arrive. */
export function useOwnAnswers({ graph, annotator, outbox }, query) {
  const found = useGet(`/graphs/${graph.id}/answers`, { annotator, ...query });
  useLayoutEffect(() => {
    outbox.addEventListener("sent", found.reload);
    return () => outbox.removeEventListener("sent", found.reload);
  }, []);
  return found;
}

export function Answers({ queue, close }) {
  const form = useForm({ status: "", offset: 0 });
  const { status, offset } = form.values;
  const found = useOwnAnswers(queue, { status, offset, limit: ROWS });
  function change(one) {
    close();
    queue.revisit([one]);
  }
  const columns = {
    Item: (one) => html`<${Excerpt} node=${one.node} data=${one.data} />`,
    Answer: (one) => html`<${Verdict} of=${one} /><small>${when(one.at)}</small>`,
    Actions: (one) => html`<button class="small" aria-label="Change ${one.node}" onClick=${() => change(one)}>Change</button>`,
  };
  const turn = (words, step) => html`<button data-repeats onClick=${() => form.set({ offset: offset + step })}>${words}</button>`;
  const listed = ({ items, total, next }) => (total ? html`
    <p class="muted">${counted(total, "answer")}, the latest first.</p>
    <${Table} label="Your answers" rows=${items} rowKey="node" columns=${columns} />
    <div class="row">${offset > 0 && turn("Later ones", -ROWS)}${next && turn("Earlier ones", ROWS)}</div>` : html`<${Empty} title="There are none" />`);
  return html`
    <div class="row fields"><${Field} form=${{ ...form, set: (changes) => form.set({ ...changes, offset: 0 }) }} name="status" label="Show" options=${STATUSES} /></div>
    <${Loaded} from=${found}>${listed}<//>`;
}
