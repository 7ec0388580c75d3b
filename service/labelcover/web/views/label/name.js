// A lead labels under a name too, and is asked for it before the first item.

import { html, useState } from "../../core/preact.js";
import { useSession } from "../../core/requests.js";
import { Field, Form, useForm } from "../../parts/forms.js";
import { View } from "../../parts/layout.js";
import { Desk } from "./desk.js";

const PREFIX = "annotator ";
const keyOf = (me) => PREFIX + me.workspace;

/** The name on the lead's rulings. */
export const leadsName = (me) => localStorage.getItem(keyOf(me)) ?? "lead";

export function forgetNames() {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
}

export function LeadsDesk({ graph }) {
  const { me } = useSession();
  const [name, setName] = useState(() => localStorage.getItem(keyOf(me)));
  const form = useForm({ name: name ?? "" });
  if (name) {
    const change = html`<button class="quiet" onClick=${() => setName(null)}>Labelling as ${name}: change</button>`;
    return html`<${Desk} key=${name} title="Label items" graph=${graph} annotator=${name} actions=${change} byLikeness=${Boolean(graph.read_as.neighbours)} />`;
  }
  function run() {
    localStorage.setItem(keyOf(me), form.values.name.trim());
    setName(form.values.name.trim());
  }
  return html`
    <${View} title="Label items" about="Each answer has its annotator's name, so that two people get different items.">
      <div class="card">
        <${Form} action=${{ run }} submit="Start" inline>
          <${Field} form=${form} name="name" label="Your name" required pattern=".*\\S.*" maxlength="200" />
        <//>
      </div>
    <//>`;
}
