// Looking at one item's votes, and settling its label.

import { verdict, when } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAction, useGet, useSession } from "../../core/requests.js";
import { withQuery } from "../../core/route.js";
import { Opens } from "../../parts/dialog.js";
import { Act } from "../../parts/forms.js";
import { Item, Verdict } from "../../parts/item.js";
import { Busy, Failure, Loaded } from "../../parts/notices.js";
import { ClassPicker } from "../../parts/picker.js";
import { leadsName } from "../label/name.js";

const DEEDS = { vote: "voted", correction: "changed to", retraction: "no longer says", merge: "was renamed to" };

/** A final vote, which settles an item whatever the others say. Unless it is `blind`, it is never the answer to a check. */
export function rule({ api, me }, graph, node, { label, labels, status }, blind = false) {
  const vote = labels ? { labels } : typeof label === "string" ? { label } : { status };
  return api.post(`/graphs/${graph.id}/labels`, { labels: [{ node, annotator: leadsName(me), final: true, ...vote }], blind });
}

const voter = (vote) => `${vote.annotator}${vote.final ? " (ruling)" : vote.source === "model" ? " (a model)" : ""}${vote.outdated ? ", on an earlier text" : ""}`;

export const Votes = ({ votes }) => votes.map((vote) => html`<small>${voter(vote)}: ${verdict(vote)}</small>`);

/** `blind` says that the lead neither chose the item nor saw its prediction. */
export const Change = ({ button = "Change", ...item }) => html`
  <${Opens} class="small" button=${button} aria-label="${button} ${item.node}" title="Item ${item.node}">
    ${(close) => html`<${Ruling} ...${item} close=${close} />`}
  <//>`;

function Ruling({ graph, node, data, blind, close }) {
  const session = useSession();
  const { api } = session;
  const [classes, found] = [useGet(`/graphs/${graph.id}/classes`), useGet(`/graphs/${graph.id}/labels`, { node })];
  const history = useGet(`/graphs/${graph.id}/labels/history`, { node, limit: 100 });
  const row = found.data?.items[0] ?? { votes: [] };
  const action = useAction((vote) => rule(session, graph, node, vote, blind && !row.votes.length), close);
  const retract = ({ annotator, final }) => api.delete(withQuery(`/graphs/${graph.id}/labels`, { node, annotator, final: `${Boolean(final)}` }));
  const standing = (vote) => html`
    <li class="row">
      ${voter(vote)} <${Verdict} of=${vote} />
      <${Act} class="small quiet" aria-label="Retract the ${vote.final ? "ruling" : "vote"} of ${vote.annotator}" act=${() => retract(vote)} then=${close}>Retract<//>
    </li>`;
  const event = (one) => {
    const said = one.action === "retraction" ? { label: one.previous, labels: one.previous_labels, status: "skipped" } : one;
    return html`<li>${when(one.at)}: ${one.annotator} ${DEEDS[one.action]} ${verdict(said)}</li>`;
  };
  return html`
    <div class="item"><${Item} node=${node} data=${data} /></div>
    <h3>Give it a final label</h3>
    <${Loaded} from=${found.data ? classes : found}>${(list) => html`<${ClassPicker} list=${list} node=${node} initial=${row} onVote=${action.run} />`}<//>
    <div class="row"><button onClick=${() => action.run({ status: "unlabelable" })}>Cannot be labelled</button></div>
    ${action.busy && html`<${Busy}>Saving…<//>`}
    <${Failure} error=${action.error} />
    ${row.votes.length > 0 && html`<h3>Votes</h3><ul class="plain">${row.votes.map(standing)}</ul>`}
    ${history.data?.items.length > 0 && html`<details><summary>History</summary><ul>${history.data.items.map(event)}</ul></details>`}`;
}
