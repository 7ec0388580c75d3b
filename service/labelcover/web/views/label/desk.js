// Labelling, one item at a time.

import { counted, verdict } from "../../core/format.js";
import { useKeys } from "../../core/keys.js";
import { html, useLayoutEffect, useMemo, useRef } from "../../core/preact.js";
import { Queue } from "../../core/queue.js";
import { useGet, useSession } from "../../core/requests.js";
import { useStore } from "../../core/store.js";
import { Opens } from "../../parts/dialog.js";
import { Item } from "../../parts/item.js";
import { Card, Tag, View } from "../../parts/layout.js";
import { Failure, Loaded } from "../../parts/notices.js";
import { ClassPicker, KeyButton, MOST_KEYS } from "../../parts/picker.js";
import { Answers } from "./answers.js";
import { Neighbours } from "./neighbours.js";
import { Remaining, Waiting } from "./waiting.js";

const REASONS = { conflict: "Others disagree on this one", review: "This one needs a second look" };

/** `byLikeness` says that the service made the links, between similar items. */
export function Desk({ title, graph, annotator, actions, byLikeness }) {
  const session = useSession();
  const queue = useStore(useMemo(() => new Queue(session, graph, annotator), []));
  useLayoutEffect(() => queue.start(), []);
  const classes = useGet(`/graphs/${graph.id}/classes`, {}, 20_000);
  const [item, following] = queue.items;

  const [skip, giveUp] = ["skipped", "unlabelable"].map((status) => () => queue.answer({ status }));
  const undo = () => queue.undo();
  useKeys({ s: skip, arrowright: skip, x: giveUp, u: undo, arrowleft: undo });

  // An item without cells can be judged only by its links, which then take their place.
  const isBare = item && !Object.keys(item.data ?? {}).length;
  const links = [item, following].filter(Boolean).map(({ node }, at) => html`<${Neighbours} key=${node} graph=${graph} node=${node} hidden=${at > 0} byLikeness=${byLikeness} />`);
  const work = (list) => html`
    <div class="desk">
      <section class="card stack" aria-label="The item to label">
        ${item ? html`<${Current} item=${item} links=${isBare && links} />` : html`<${Waiting} queue=${queue} />`}
        <div class="stack" hidden=${!item}>
          <${ClassPicker} list=${list} node=${item?.node} initial=${item?.undone ?? item?.standing} suggestion=${item?.suggestion} onVote=${(vote) => queue.answer(vote)} />
        </div>
        ${queue.error && !queue.error.passing && html`<${Failure} error=${queue.error} />`}
        <div class="row footer">
          <${KeyButton} shortcut="U" searching="←" aria-disabled=${!queue.answers.length} onClick=${undo}>Undo<//>
          <${KeyButton} shortcut="S" searching="→" aria-disabled=${!item} onClick=${skip}>${item?.standing ? "Keep" : "Skip"}<//>
          <${KeyButton} shortcut="X" searching="Esc X" aria-disabled=${!item} onClick=${giveUp}>Cannot be labelled<//>
          <${Tally} queue=${queue} />
        </div>
      </section>
      <div class="stack">
        ${!session.me.annotator && html`<${Remaining} graph=${graph} />`}
        <${Guidelines} list=${list} />
        ${!isBare && links}
      </div>
    </div>`;
  const own = html`<${Opens} button="Your answers" title="Your answers">${(close) => html`<${Answers} queue=${queue} close=${close} />`}<//>`;
  return html`<${View} title=${title} actions=${[actions, own]}><${Loaded} from=${classes}>${work}<//><//>`;
}

function Current({ item, links }) {
  const [box, body] = [useRef(), useRef()];
  useLayoutEffect(() => {
    body.current.scrollTop = 0;
    if (box.current.getBoundingClientRect().top < 0) box.current.scrollIntoView();
    // The arrows then scroll the text, and Enter presses no button. The picker takes the keyboard where it has a search.
    if (!document.activeElement.matches(".picker input")) body.current.focus({ preventScroll: true });
  }, [item.node]);
  const scroll = (pages) => () => body.current.scrollBy(0, pages * body.current.clientHeight);
  useKeys({ pagedown: scroll(0.8), pageup: scroll(-0.8) });

  const remark = item.undone ? `Undone: ${verdict(item.undone)}` : item.standing ? `Your answer: ${verdict(item.standing)}` : REASONS[item.reason];
  return html`
    <div class="item ${links ? "bare" : ""}" aria-live="polite" aria-atomic="true" ref=${box}>
      <div class="row"><small class="id">${item.node}</small>${remark && html`<${Tag} kind="warning">${remark}<//>`}</div>
      <div ref=${body} class="body" tabindex="0" role="group" aria-label="Its content">${links || html`<${Item} node=${item.node} data=${item.data} />`}</div>
    </div>`;
}

function Tally({ queue: { answers, count } }) {
  const outbox = useStore(useSession().outbox);
  const last = answers.at(-1);
  const state = outbox.entries.length ? (outbox.stuck || !outbox.waiting.length ? "not all saved" : "saving…") : "all saved";
  return html`
    <small class="tally">
      ${last && html`<span>Last: <b>${verdict(last.vote)}</b></span>`}
      ${count > 0 && html`<span>${counted(count, "answer")}, ${state}</span>`}
    </small>`;
}

/** Where there are many classes, their buttons have no room for descriptions. */
function Guidelines({ list: { guidelines, items } }) {
  const described = items.length > MOST_KEYS ? items.filter(({ description }) => description) : [];
  return (guidelines || described.length > 0) && html`
    <${Card} title="Guidelines">
      ${guidelines && html`<p class="guidelines" dir="auto">${guidelines}</p>`}
      ${described.length > 0 && html`
        <details>
          <summary>What each class means</summary>
          <ul class="plain">${described.map(({ name, description }) => html`<li dir="auto"><b>${name}</b><small>${description}</small></li>`)}</ul>
        </details>`}
    <//>`;
}
