// The desk when it has no item, and how much is left.

import { counted } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useSession } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { Card } from "../../parts/layout.js";
import { Busy, Empty, Warnings } from "../../parts/notices.js";
import { Downloads } from "../finish/dataset.js";
import { stillNeeded, ThePromise, useFinish } from "../finish/standing.js";
import { useOwnAnswers } from "./answers.js";

export function Waiting({ queue }) {
  const { me } = useSession();
  if (queue.error?.passing) {
    return html`<${Empty} title="Waiting for the service">Your answers are kept, and more items will come as soon as it answers.<//>`;
  }
  if (!queue.exhausted) return !queue.error && html`<${Busy}>Choosing your items…<//>`;
  return html`<div class="end">${me.annotator ? html`<${NothingLeft} queue=${queue} />` : html`<${LeadsEnd} queue=${queue} />`}</div>`;
}

function NothingLeft({ queue, children }) {
  const skipped = useOwnAnswers(queue, { status: "skipped", limit: 100 }).data;
  return html`
    <${Empty} title="Nothing is left for you">
      <p role="status">No other item needs you now. If that changes, it will appear here by itself.</p>
      <div class="row centred">
        ${skipped?.total > 0 && html`<button class="primary" onClick=${() => queue.revisit(skipped.items)}>Look again at ${counted(skipped.total, "skipped item")}</button>`}
        ${children}
      </div>
    <//>`;
}

function LeadsEnd({ queue }) {
  const { graph } = queue;
  const { data: finish, error } = useFinish(graph);
  const toFinish = html`<a class="button" href=${projectLink(graph.id, "finish")}>Go to Finish</a>`;
  if (finish === undefined && !error) return html`<${Busy} />`;
  if (finish?.state !== "done") return html`${finish && html`<${Warnings} of=${finish} />`}<${NothingLeft} queue=${queue}>${toFinish}<//>`;
  return html`
    <div class="stack">
      <h2>Done</h2>
      <${ThePromise} text=${finish.promise} />
      <div class="row"><${Downloads} graph=${graph} isDone />${toFinish}</div>
    </div>`;
}

export function Remaining({ graph }) {
  const finish = useFinish(graph).data;
  return finish && finish.state !== "done" && html`<${Card} title="Until it is done"><p>${stillNeeded(finish)}</p><//>`;
}
