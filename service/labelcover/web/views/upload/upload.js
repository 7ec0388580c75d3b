// Uploading files, for a new project or into one. The service's job is in the URL, so a reload goes on following it.

import { isWorking } from "../../core/api.js";
import { html, useEffect } from "../../core/preact.js";
import { useAnswer, useSession } from "../../core/requests.js";
import { go, link, projectLink } from "../../core/route.js";
import { Act } from "../../parts/forms.js";
import { Card, View } from "../../parts/layout.js";
import { JobState, Loaded } from "../../parts/notices.js";
import { UploadForm } from "./form.js";

export const NewProject = ({ query }) => html`
  <${View} title="New project" about="Nothing is stored until you have seen how each file is read.">
    <${Upload} query=${query} href=${(next) => link("/new", next)} />
  <//>`;

export function Upload({ graph, query: { upload: id, ...query }, href, onAdded }) {
  const { api } = useSession();
  const ask = (signal) => (id ? api.get(`/uploads/${id}`, { signal }) : null);
  const upload = useAnswer(ask, [id], (job) => job && isWorking(job) && 500);
  const job = upload.data;
  useEffect(() => {
    if (job?.status !== "succeeded") return;
    onAdded?.();
    location.replace(projectLink(job.graph_id, "data", graph ? { added: job.id } : { check: 1 }));
  }, [job?.status]);

  const hasFailed = ["failed", "cancelled"].includes(job?.status) || upload.error?.passing === false;
  const state = () => html`
    ${job.status !== "succeeded" && html`<${JobState} job=${job} doing="Reading the files" />`}
    ${isWorking(job) && html`<div class="row"><${Act} act=${() => api.post(`/uploads/${id}/cancel`)} then=${upload.reload}>Cancel<//></div>`}`;
  // The form keeps its files meanwhile, in case they have to be read another way.
  return html`
    <div hidden=${Boolean(id) && !hasFailed}>
      <${UploadForm} graph=${graph} onSent=${(sent) => go(href({ ...query, upload: sent.id }))} />
    </div>
    ${id && html`
      <${Card} title=${hasFailed ? "Nothing was stored" : "Reading the files"} about=${!hasFailed && "This goes on if you leave the page."}>
        <${Loaded} from=${upload}>${state}<//>
      <//>`}`;
}
