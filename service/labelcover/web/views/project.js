// One project, as its lead sees it.

import { html, useLayoutEffect, useRef } from "../core/preact.js";
import { useGet } from "../core/requests.js";
import { link, projectLink } from "../core/route.js";
import { Columns } from "../parts/item.js";
import { View } from "../parts/layout.js";
import { Loaded } from "../parts/notices.js";
import { Classes } from "./classes/classes.js";
import { Data } from "./data.js";
import { Finish } from "./finish/finish.js";
import { Items } from "./items.js";
import { LeadsDesk } from "./label/name.js";
import { Labellers } from "./labellers/labellers.js";
import { Labels } from "./labels/labels.js";
import { Review } from "./labels/review.js";
import { Models } from "./models/models.js";
import { Overview } from "./overview.js";
import { Picks } from "./picks/picks.js";
import { Team } from "./team/team.js";

/** Each view's place in the URL, its name, its component, and the group that it starts. */
const VIEWS = [
  ["", "Overview", Overview],
  ["label", "Label items", LeadsDesk],
  ["finish", "Finish", Finish],
  ["data", "Data", Data, "Set up"],
  ["classes", "Classes", Classes],
  ["team", "Team", Team],
  ["labellers", "Cheap labellers", Labellers],
  ["items", "Items", Items, "Look and correct"],
  ["labels", "Labels", Labels],
  ["review", "Review", Review],
  ["picks", "Picks", Picks, "By hand"],
  ["models", "Models", Models],
];

const columnsOf = ({ columns }) => ({
  text: columns.find(({ role }) => role === "text")?.name,
  hidden: columns.filter(({ hidden }) => hidden).map(({ name }) => name),
});

export function Project({ id, view, query }) {
  const graph = useGet(`/graphs/${id}`, {}, 30_000);
  const [current, , Shown] = VIEWS.find(([place]) => place === view) ?? VIEWS[0];
  const nav = useRef();
  useLayoutEffect(() => nav.current?.querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "center" }), [current]);

  if (graph.error?.status === 404) {
    return html`
      <main class="narrow">
        <${View} title="There is no such project">
          <p>It was deleted, or is in another workspace. <a href=${link("/")}>See your projects.</a></p>
        <//>
      </main>`;
  }
  const entry = ([place, name, , group]) => html`
    ${group && html`<span class="group">${group}</span>`}
    <a href=${projectLink(id, place)} aria-current=${place === current ? "page" : null}>${name}</a>`;
  return html`
    <div class="project">
      <nav aria-label="Project" ref=${nav}><b class="name">${graph.data?.name}</b><div>${VIEWS.map(entry)}</div></nav>
      <main>
        <${Loaded} from=${graph}>${(data) => html`<${Columns.Provider} value=${columnsOf(data)}><${Shown} graph=${data} query=${query} /><//>`}<//>
      </main>
    </div>`;
}
