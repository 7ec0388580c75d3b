// The class list, the guidelines, and the rules for votes.

import { useDraft } from "../../core/drafts.js";
import { counted } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAction, useGet, useSession } from "../../core/requests.js";
import { go, projectLink } from "../../core/route.js";
import { SENTENCES } from "../../core/wording.js";
import { Act, Check, Field, Form } from "../../parts/forms.js";
import { Verdict } from "../../parts/item.js";
import { Card, Steps, View } from "../../parts/layout.js";
import { Loaded, Warnings } from "../../parts/notices.js";
import { Reading } from "../data.js";
import { ClassTable } from "./table.js";
import { typedClasses } from "./typed.js";

const RULES = [["weighted", "Reliable annotators count for more"], ["majority", "The majority wins"]];

export function Classes({ graph, query }) {
  const list = useGet(`/graphs/${graph.id}/classes`, {}, 15_000);
  return html`
    <${View} title="Classes" about="What an item can be labelled as. The first ten get the keys 1 to 0.">
      ${query.setup && html`
        <${Steps} at="Classes" />
        <details class="card" open=${graph.warnings.length > 0}>
          <summary>${`${counted(graph.nodes, "item")} read. See how`}</summary>
          <div class="stack"><${Reading} graph=${graph} /></div>
        </details>`}
      <${Loaded} from=${list}>${(data) => html`<${Editor} graph=${graph} list=${data} isSetup=${Boolean(query.setup)} />`}<//>
    <//>`;
}

function Editor({ graph, list, isSetup }) {
  const { api } = useSession();
  const path = `/graphs/${graph.id}/classes`;
  const typing = useDraft("classes", { lines: "", verbatim: false });
  const { guidelines, closed, multi_label, consensus } = list;
  const rules = useDraft("guidelines and rules", { guidelines, closed, multi_label, consensus });
  const typed = typedClasses(typing.values.lines, typing.values.verbatim);

  /** Change the list as it is now, which another lead may have edited. At the start, the labels' own classes are on it. */
  async function edit(change) {
    const { items, version } = await api.get(path);
    return api.put(path, { items: change(items.filter(({ listed }) => listed || isSetup)), version });
  }
  async function addTyped() {
    const saved = await edit((all) => {
      const byName = new Map(all.map((one) => [one.name, one]));
      for (const { name, description } of typed) byName.set(name, { name, description: description || byName.get(name)?.description });
      return [...byName.values()];
    });
    typing.discard();
    return saved;
  }
  /** Only what was edited here is sent, and not over another lead's edit of the same field. */
  async function saveRules() {
    const now = await api.get(path);
    if (Object.entries(rules.edits).some(([name, value]) => ![rules.bases[name], value].includes(now[name]))) throw new Error(SENTENCES.class_list_changed());
    const saved = await api.put(path, { ...rules.edits, version: now.version });
    rules.discard();
    return saved;
  }
  async function confirm() {
    if (list.items.length + typed.length < 2 && !rules.values.multi_label) throw new Error("Give at least two classes.");
    await addTyped();
    if (rules.isEdited) await saveRules();
  }
  const [adding, saving] = [useAction(addTyped), useAction(saveRules)];
  const items = isSetup ? list.items.map((one) => ({ ...one, listed: true })) : list.items;

  return html`
    <${Card} title=${items.length ? counted(items.length, "class", "classes") : "No classes yet"}>
      <${Warnings} of=${list} />
      ${items.length > 0 && html`<${ClassTable} items=${items} path=${path} edit=${edit} />`}
      <${Form} action=${adding} submit="Add classes" kind=${isSetup ? "" : "primary"}>
        <${Field} form=${typing} name="lines" label="New classes, one on each line" rows="3" required
          placeholder=${"billing: Charges, invoices and ways to pay\ndelivery: Shipping, tracking and late parcels"}
          hint="A description may follow a colon. Annotators see it, and with a text encoder it guides the first predictions." />
        ${typed.length > 0 && html`<div role="status">To be added: <${Verdict} of=${{ labels: typed.map(({ name }) => name) }} /></div>`}
        ${/[,;:]/.test(typing.values.lines) && html`<${Check} form=${typing} name="verbatim" label="Each line is one name" hint="With its commas and colons." />`}
      <//>
    <//>
    <${Card} title="Guidelines and rules">
      <${Form} action=${saving} submit="Save" done="Saved" kind=${isSetup ? "" : "primary"}
        beside=${rules.isEdited && html`<button type="button" onClick=${() => (rules.discard(), saving.reset())}>Discard your changes</button>`}>
        <${Field} form=${rules} name="guidelines" label="Guidelines" rows="3" hint="Shown beside every item." />
        <${Check} form=${rules} name="closed" hint="Otherwise annotators can add new ones." />
        <${Check} form=${rules} name="multi_label" hint="An item may then have any number of them, or none." />
        ${!isSetup && html`<div class="row fields"><${Field} form=${rules} name="consensus" label="When votes differ" options=${RULES} /></div>`}
      <//>
    <//>
    ${isSetup && html`
      <div class="row"><${Act} class="primary" act=${confirm} then=${() => go(projectLink(graph.id, "finish", { setup: 1 }))}>Confirm the classes<//></div>`}`;
}
