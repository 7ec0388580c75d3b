// Labelling, one item at a time.

import { counted, verdict } from "../../core/format.js";
import { useKeys } from "../../core/keys.js";
import { html, useLayoutEffect, useMemo } from "../../core/preact.js";
import { Queue } from "../../core/queue.js";
import { useGet, useSession } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { useStore } from "../../core/store.js";
import { Excerpt, Item } from "../../parts/item.js";
import { Card, Tag, View } from "../../parts/layout.js";
import { Busy, Empty, Failure, Loaded } from "../../parts/notices.js";
import { ClassPicker, KeyButton } from "../../parts/picker.js";

const NEIGHBOURS = 5;
const PARALLEL_LINKS = 3;
const DIRECTIONS = { out: "From this item", in: "To this item", both: "Both ways" };
const REASONS = { conflict: "Others disagree on this one", review: "This one needs a second look" };

export function Desk({ title, graph, annotator, actions }) {
  const session = useSession();
  const queue = useStore(useMemo(() => new Queue(session, graph, annotator), []));
  useLayoutEffect(() => queue.start(), []);
  const classes = useGet(`/graphs/${graph.id}/classes`, {}, 20_000);
  const [item, following] = queue.items;

  const [skip, giveUp] = ["skipped", "unlabelable"].map((status) => () => queue.answer({ status }));
  const undo = () => queue.undo();
  useKeys({ s: skip, arrowright: skip, x: giveUp, u: undo, arrowleft: undo });

  const work = (list) => html`
    <div class="desk">
      <section class="card stack" aria-label="The item to label">
        ${item ? html`<${Current} item=${item} />` : html`<${Waiting} queue=${queue} />`}
        <div class="stack" hidden=${!item}>
          <${ClassPicker} list=${list} node=${item?.node} initial=${item?.undone} suggestion=${item?.suggestion} onVote=${(vote) => queue.answer(vote)} />
        </div>
        ${queue.error && !queue.error.passing && html`<${Failure} error=${queue.error} />`}
        <div class="row footer">
          <${KeyButton} shortcut="U" searching="←" aria-disabled=${!queue.answers.length} onClick=${undo}>Undo<//>
          <${KeyButton} shortcut="S" searching="→" aria-disabled=${!item} onClick=${skip}>Skip<//>
          <${KeyButton} shortcut="X" searching="Esc X" aria-disabled=${!item} onClick=${giveUp}>Cannot be labelled<//>
          <${Tally} answers=${queue.answers} />
        </div>
      </section>
      <div class="stack">
        ${list.guidelines && html`<${Card} title="Guidelines"><p class="guidelines" dir="auto">${list.guidelines}</p><//>`}
        ${[item, following].filter(Boolean).map(({ node }, at) => html`<${Neighbours} key=${node} graph=${graph} node=${node} hidden=${at > 0} />`)}
      </div>
    </div>`;
  return html`<${View} title=${title} actions=${actions}><${Loaded} from=${classes}>${work}<//><//>`;
}

const Current = ({ item }) => html`
  <div class="item" aria-live="polite" aria-atomic="true">
    <div class="row">
      <small class="id">${item.node}</small>
      ${item.undone ? html`<${Tag} kind="warning">Undone: ${verdict(item.undone)}<//>` : REASONS[item.reason] && html`<${Tag} kind="warning">${REASONS[item.reason]}<//>`}
    </div>
    <div key=${item.node} class="body" tabindex="0" role="group" aria-label="Its text"><${Item} node=${item.node} data=${item.data} /></div>
  </div>`;

function Waiting({ queue }) {
  const { me } = useSession();
  if (queue.error?.passing) {
    return html`<${Empty} title="Waiting for the service">Your answers are kept, and more items will come as soon as it answers.<//>`;
  }
  if (!queue.exhausted) return !queue.error && html`<${Busy}>Choosing your items…<//>`;
  return html`
    <${Empty} title="Nothing is left for you">
      <p role="status">Every other item is labelled, or someone else has it. New ones will appear here by themselves.</p>
      ${!me.annotator && html`<a class="button primary" href=${projectLink(queue.graph.id, "finish")}>Go to Finish</a>`}
    <//>`;
}

function Tally({ answers }) {
  const outbox = useStore(useSession().outbox);
  const last = answers.at(-1);
  const state = outbox.entries.length ? (outbox.stuck || !outbox.waiting.length ? "not all saved" : "saving…") : "all saved";
  return html`
    <small class="tally">
      ${last && html`<span>Last: <b>${verdict(last.vote)}</b></span><span>${counted(answers.length, "answer")}, ${state}</span>`}
    </small>`;
}

/** The following item's are fetched while they are hidden. */
function Neighbours({ graph, node, hidden }) {
  const found = useGet(`/graphs/${graph.id}/nodes`, { node, limit: NEIGHBOURS }).data?.items[0];
  if (hidden || !found?.degree) return null;
  return html`
    <${Card} title="Linked items" about=${found.degree > NEIGHBOURS && `${NEIGHBOURS} of ${counted(found.degree, "item")}`}>
      <ul class="plain">${found.neighbours.map((one) => html`<li><${Excerpt} node=${one.id} data=${one.data} /><${Links} to=${one} /></li>`)}</ul>
    <//>`;
}

/** The direction and the cells of the links with one neighbour. */
function Links({ to }) {
  const edges = to.edges?.length ? to.edges : [{ direction: to.direction, data: {} }];
  const described = ({ direction, data }) =>
    [DIRECTIONS[direction], ...Object.entries(data).map(([name, cell]) => `${name}: ${String(cell).slice(0, 100)}`)].filter(Boolean).join(" · ");
  const lines = edges.slice(0, PARALLEL_LINKS).map(described).filter(Boolean);
  if (edges.length > PARALLEL_LINKS) lines.push("And more links");
  return lines.map((line) => html`<div class="excerpt muted"><small dir="auto">${line}</small></div>`);
}
