// Uploading files, for a new project or into one. The service's job is in the URL, so a reload goes on following it.

import { isWorking } from "../../core/api.js";
import { html, useEffect, useRef } from "../../core/preact.js";
import { useLive, useSession } from "../../core/requests.js";
import { link, projectLink } from "../../core/route.js";
import { Act, Job } from "../../parts/forms.js";
import { Card, Figures, View } from "../../parts/layout.js";
import { Loaded, Note } from "../../parts/notices.js";
import { useFinish } from "../finish/standing.js";
import { UploadForm } from "./form.js";

export const NewProject = ({ query }) => html`
  <${View} title="New project" about="Nothing is stored until you have seen how each file is read.">
    <${Upload} query=${query} href=${(next) => link("/new", next)} />
  <//>`;

/** Files for a `graph` are tried first, and are added once the lead has seen what they change. */
export function Upload({ graph, query: { upload: id, imported, ...query }, href }) {
  const { api } = useSession();
  const upload = useLive((signal) => (id ? api.get(`/uploads/${id}`, { signal }) : null), [id], (job) => job && isWorking(job) && 500);
  const [job, sendAgain] = [upload.data, useRef()];
  const follow = (sent) => location.replace(href({ ...query, upload: sent?.id }));
  const [hasSucceeded, isTrial] = [job?.status === "succeeded", job?.dry_run];
  useEffect(() => {
    if (!hasSucceeded || isTrial) return;
    api.tell("acted");
    const [view, next] = graph ? ["data", { added: id }] : imported ? [""] : ["classes", { setup: 1 }];
    location.replace(projectLink(job.graph_id, view, next));
  }, [job]);

  const hasFailed = ["failed", "cancelled"].includes(job?.status) || upload.error?.passing === false;
  /** What became of other files or options says nothing of these. */
  function onEdited() {
    if (!hasFailed && !isTrial) return;
    api.delete(`/uploads/${id}`).catch(() => {});
    follow(null);
  }
  function onSent(sent, again) {
    onEdited();
    sendAgain.current = again;
    follow(sent);
  }
  const title = hasFailed ? "Nothing was stored" : hasSucceeded && isTrial ? "What would change" : "Reading the files";
  const state = () => (hasSucceeded
    ? isTrial && html`<${Trial} graph=${graph} counts=${job} add=${sendAgain.current} onSent=${onSent} />`
    : html`<${Job} job=${job} path="/uploads/${id}" doing="Reading the files" />`);
  // The form keeps its files meanwhile, in case they have to be read another way.
  return html`
    <div hidden=${Boolean(id) && !hasFailed && !isTrial}><${UploadForm} graph=${graph} onSent=${onSent} onEdited=${onEdited} /></div>
    ${id && html`
      <${Card} title=${title} about=${!hasFailed && !isTrial && "This goes on if you leave the page."}><${Loaded} from=${upload}>${state}<//><//>`}`;
}

export const Changes = ({ counts: { added, replaced, unchanged, votes } }) => html`
  <${Figures} items=${{ "New items": added, "Replaced items": replaced, "Unchanged items": unchanged, "New labels": votes?.added ?? false, "Changed labels": votes?.changed ?? false }} />
  ${replaced > 0 && html`<${Note} kind="warning">A replaced item takes the new row's cells. If it has a label and gets another text, it goes to review.<//>`}`;

function Trial({ graph, counts, add, onSent }) {
  const reopens = useFinish(graph).data?.state === "done" && counts.added + counts.replaced > 0;
  const box = useRef();
  useEffect(() => box.current.querySelector("button")?.focus(), []);
  return html`
    <${Changes} counts=${counts} />
    ${reopens && html`<${Note}>The project is done now. It will ask for some more labels, and accepts no prediction until it is done again.<//>`}
    <div class="row" ref=${box}>
      ${add ? html`<${Act} class="primary" act=${add} then=${onSent}>Add to the project<//>` : html`<p>To add the files, choose them again.</p>`}
    </div>`;
}
