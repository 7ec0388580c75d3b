// Uploads that are being read, or that failed while nobody was looking.

import { isWorking } from "../../core/api.js";
import { when } from "../../core/format.js";
import { html, useEffect } from "../../core/preact.js";
import { useGet, useSession } from "../../core/requests.js";
import { link, projectLink } from "../../core/route.js";
import { errorOf } from "../../core/wording.js";
import { Act } from "../../parts/forms.js";
import { Note } from "../../parts/notices.js";

/** Those of one `graph`, or of all. */
export function Unfinished({ graph, onEnded }) {
  const { api } = useSession();
  const found = useGet("/uploads", { graph_id: graph?.id, limit: 20 }, ({ items }) => items.some(isWorking) && 1000);
  const uploads = found.data?.items.filter((one) => !one.dry_run);
  useEffect(() => void (uploads && onEnded()), [uploads?.filter(isWorking).length]);

  function note(upload) {
    const { id, graph_id: target, name } = upload;
    const href = target ? projectLink(target, "data", { add: 1, upload: id }) : link("/new", { upload: id });
    const what = html`<a href=${href}>${name ?? "An addition"}</a>`;
    if (isWorking(upload)) return html`<${Note} key=${id}>${what} is being read.<//>`;
    return upload.status === "failed" && html`
      <${Note} key=${id} kind="error">
        ${what}${`, sent on ${when(upload.created_at)}, was not stored. ${errorOf(upload)} `}
        <${Act} class="small" act=${() => api.delete(`/uploads/${id}`)}>Dismiss<//>
      <//>`;
  }
  return uploads?.map(note);
}
