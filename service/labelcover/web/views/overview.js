// How far a project has come, and what to do next.

import { count, counted, percent, range, STATUSES } from "../core/format.js";
import { html } from "../core/preact.js";
import { useGet } from "../core/requests.js";
import { projectLink } from "../core/route.js";
import { worded } from "../core/wording.js";
import { breakable } from "../parts/item.js";
import { Bar, Card, Figures, Table, View } from "../parts/layout.js";
import { Loaded, Progress } from "../parts/notices.js";
import { Glance } from "./finish/standing.js";
import { LearningCurve } from "./models/learning-curve.js";
import { ProjectActions } from "./projects.js";

/** Where each kind of advice can be acted on, in a project that is run by hand. */
const STEPS = {
  go_on: { finish: "Go to Finish", models: "Train a model", label: "Label items" },
  find_classes: { team: "Set the queue", label: "Label items" },
  review: { review: "Settle the conflicts" },
  audit: { finish: "Go to Finish", label: "Label items" },
  finish: { finish: "Go to Finish" },
};

function nextStep({ classes, runs, finish, advice }) {
  if (!classes.length) return ["Say which classes an item can have.", { classes: "Add classes" }];
  if (finish?.state === "done") return ["Every item has its label. Download the data set.", STEPS.finish];
  if (finish && advice.action === "go_on") return ["Label what the queue serves, alone or with a team.", { label: "Label items", team: "Invite annotators" }];
  if (advice.action === "go_on" && !runs.length) return ["Say how many errors you allow. The service does the rest, and says when it is done.", { finish: "Set the target" }];
  return [worded(advice.reason), STEPS[advice.action]];
}

export function Overview({ graph }) {
  const progress = useGet(`/graphs/${graph.id}/progress`, {}, 5000);
  return html`
    <${View} title="Overview" actions=${html`<${ProjectActions} graph=${graph} />`}>
      <${Loaded} from=${progress}>${(data) => html`<${Standing} graph=${graph} progress=${data} />`}<//>
    <//>`;
}

function Standing({ graph, progress }) {
  const { nodes, statuses, classes, runs, unseen, finish } = progress;
  const [reason, steps] = nextStep(progress);
  const step = ([view, words], at) => html`<a class="button ${at ? "" : "primary"}" href=${projectLink(graph.id, view)}>${words}</a>`;
  const counts = Object.entries(STATUSES).filter(([status]) => status !== "guessed" || statuses.guessed).map(([status, name]) => [
    name,
    html`<a href=${projectLink(graph.id, "labels", { status })} aria-label="${count(statuses[status])} ${name}">${count(statuses[status])}</a>`,
  ]);
  const largest = Math.max(1, ...classes.map((one) => one.count));
  const columns = {
    Class: ({ name }) => html`<a href=${projectLink(graph.id, "labels", { label: name })}>${breakable(name)}</a>`,
    Labels: (one) => html`<${Bar} share=${one.count / largest}>${count(one.count)}<//>`,
  };
  const metrics = runs.at(-1)?.metrics;
  return html`
    <div class="next"><${Card} title="Next step" about=${reason} actions=${Object.entries(steps).map(step)} /></div>
    ${finish && html`<${Glance} graph=${graph} finish=${finish} actions=${html`<a class="button" href=${projectLink(graph.id, "finish")}>Details</a>`} />`}
    <${Card} title="People's answers">
      <${Figures} items=${{ Items: nodes, ...Object.fromEntries(counts) }} />
      ${!finish && html`<${ByHand} graph=${graph} progress=${progress} />`}
    <//>
    <div class="split">
      <${Card} title="Labels by class" about=${unseen.share > 0 && `About ${percent(unseen.share)} of the items may be of classes that have no label yet.`}>
        ${classes.length
          ? html`<${Table} label="Labels by class" rows=${classes.toSorted((a, b) => b.count - a.count)} columns=${columns} tall grid />`
          : html`<p class="muted">There are no classes yet.</p>`}
      <//>
      ${runs.length > 0 && html`
        <${Card} title="Model" about=${metrics.interval && `The latest gets ${percent(metrics.accuracy)} right, and likely ${range(metrics.interval)}.`}>
          <${LearningCurve} progress=${progress} />
        <//>`}
    </div>`;
}

/** What an audit has accepted counts as done too. */
function ByHand({ graph, progress: { nodes, statuses } }) {
  const accepted = useGet("/acceptances", { graph_id: graph.id, limit: 10 }, 15_000).data?.items.find((one) => one.accepted)?.accepted ?? 0;
  const done = statuses.labelled + statuses.unlabelable + accepted;
  return html`<${Progress} label="Done${accepted ? `, with ${counted(accepted, "accepted prediction")}` : ""}:${done ? "" : " nothing yet"}" share=${Math.min(1, done / nodes)} />`;
}
