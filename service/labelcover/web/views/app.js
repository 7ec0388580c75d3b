// Who is here: a lead with the workspace's key, or an annotator with an invitation.

import { Api } from "../core/api.js";
import { Drafts } from "../core/drafts.js";
import { Outbox } from "../core/outbox.js";
import { html, useEffect, useErrorBoundary, useMemo, useState } from "../core/preact.js";
import { Session, useAnswer } from "../core/requests.js";
import { useRoute } from "../core/route.js";
import { useStore } from "../core/store.js";
import { Columns } from "../parts/item.js";
import { View } from "../parts/layout.js";
import { Failure, Loaded } from "../parts/notices.js";
import { Desk } from "./label/desk.js";
import { Project } from "./project.js";
import { Projects } from "./projects.js";
import { Shell } from "./shell.js";
import { keepKey, keptKey, signOuts, SignIn } from "./sign-in.js";
import { NewProject } from "./upload/upload.js";

export function App() {
  const route = useRoute();
  const [signedIn, setSignedIn] = useState(() => ({ key: keptKey(), tries: 0 }));
  const token = route.parts[0] === "invited" && (route.query.token?.replace(/[^\w-]/g, "") || "missing");
  function use(key, remember) {
    keepKey(key, remember);
    setSignedIn(({ tries }) => ({ key, tries: tries + 1 }));
  }
  function onKey(key, remember) {
    use(key, remember);
    if (!key) signOuts.postMessage(null);
  }
  useEffect(() => void (signOuts.onmessage = () => (token ? keepKey(null) : use(null))), [token]);
  // Under another key, nothing of the old one's stays on the screen.
  const secret = token || signedIn.key;
  return html`<${Gate} key="${signedIn.tries} ${secret}" secret=${secret} onKey=${!token && onKey} route=${route} />`;
}

function Gate({ secret, onKey, route }) {
  const api = useStore(useMemo(() => new Api(secret), []));
  const me = useAnswer((signal) => api.get("/me", { signal }), []);
  if (me.data && !api.refusal) return html`<${SignedIn} api=${api} me=${me.data} onForget=${secret && onKey} route=${route} />`;

  const refused = onKey
    ? html`<${SignIn} wasRefused=${Boolean(secret)} onKey=${onKey} />`
    : html`<${View} title="This invitation does not work">
        <p>It was revoked, or the link is cut short. Ask the project's lead for a new one.</p>
        <p>Any votes that were not sent are kept in this browser, and a new link in your name will send them.</p>
      <//>`;
  return html`<${Shell}><main class="narrow">${api.refusal ? refused : html`<${Loaded} from=${me} />`}</main><//>`;
}

function SignedIn({ api, me, onForget, route }) {
  const session = useMemo(() => ({ api, me, outbox: new Outbox(api, me), drafts: new Drafts(), links: new Map() }), []);
  useEffect(() => session.drafts.start(), []);
  useEffect(() => session.outbox.start(), []);
  return html`
    <${Session.Provider} value=${session}>
      <${Shell} session=${session} onForget=${onForget}><${Routed} me=${me} route=${route} /><//>
    <//>`;
}

function Routed({ me, route: { parts, query } }) {
  const [fault, retry] = useErrorBoundary(reportError);
  const [section, id, view = ""] = parts;
  useEffect(() => void (fault && retry()), [parts]);
  if (fault) return html`<main><${Failure} error=${new Error(`The page met a fault of its own: ${fault}. Reload it.`)} /></main>`;

  if (me.annotator) {
    const graph = { id: me.graph_id, name: me.graph_name };
    return html`
      <${Columns.Provider} value=${{ text: me.text_column }}>
        <main><${Desk} title=${graph.name} graph=${graph} annotator=${me.annotator} byLikeness=${me.linked_by_likeness} /></main>
      <//>`;
  }
  if (section === "projects" && id) return html`<${Project} key=${id} id=${id} view=${view} query=${query} />`;
  return html`<main>${section === "new" ? html`<${NewProject} query=${query} />` : html`<${Projects} query=${query} />`}</main>`;
}
