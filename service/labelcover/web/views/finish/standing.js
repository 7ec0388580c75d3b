// Where a finish stands: what is done and left, the forecast over time, and what is known of each class.

import { count, counted, percent, toPercentage } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useGet, useLive, useSession } from "../../core/requests.js";
import { projectLink } from "../../core/route.js";
import { worded } from "../../core/wording.js";
import { Chart } from "../../parts/chart.js";
import { breakable } from "../../parts/item.js";
import { Card, Parts, Table } from "../../parts/layout.js";
import { Note, Warnings } from "../../parts/notices.js";

const STATES = {
  learning: "The model is learning from your labels",
  checking: "People are checking the model's predictions",
  done: "Done",
};

/** Its data is null while the project has no finish. */
export function useFinish(graph) {
  const { api } = useSession();
  const ask = (signal) => api.get(`/graphs/${graph.id}/finish`, { signal }).catch((error) => (error.code === "finish_not_set" ? null : Promise.reject(error)));
  return useLive(ask, [], 5000);
}

export const stillNeeded = ({ forecast: { low, likely, high } }) =>
  `About ${counted(likely, "more label")}${low < high ? `, likely from ${count(low)} to ${count(high)}` : ""}.`;

export const goalOf = ({ max_error: errors, scope, confidence }) =>
  `At most ${toPercentage(errors)}% errors among ${scope === "dataset" ? "the whole data set" : "the accepted predictions"}, with ${toPercentage(confidence)}% confidence.`;

export const ThePromise = ({ text, kind = "good" }) => html`<${Note} kind=${kind}><p class="promise" role="status">${worded(text)}</p><//>`;

export function Glance({ graph, finish, actions }) {
  const { state, total, labelled, accepted, forecast } = finish;
  const open = Math.max(0, total - labelled);
  const left = Math.min(forecast.likely, open);
  const parts = state === "done"
    ? { "Labelled by people": labelled, "Accepted from the model": accepted, "Left for people": 0 }
    : { "Labelled by people": labelled, "Likely to be accepted": open - left, "Likely left for people": left };
  return html`
    <${Card} title=${STATES[state]} about="The target: ${goalOf(finish).toLowerCase()}" actions=${actions}>
      ${state === "done" ? html`<${ThePromise} text=${finish.promise} />` : html`<p>${stillNeeded(finish)} That is a forecast: nothing is accepted until it is done.</p>`}
      <${Parts} items=${parts} />
      <${Warnings} of=${finish} />
      ${state !== "done" && html`<${HeldItems} graph=${graph} />`}
    <//>`;
}

function HeldItems({ graph }) {
  const held = useGet(`/graphs/${graph.id}/queue`, {}, 5000).data?.warning_codes.find(({ code }) => code === "finish_waits_for_held");
  return held && html`<${Note}>${worded("", held)}<//>`;
}

export function Forecasts({ finish: { forecasts, forecast, labelled } }) {
  const all = [...forecasts.filter((one) => one.labelled < labelled), { ...forecast, labelled }];
  const points = all.map(({ labelled: done, low, likely, high }) => [done, done + likely, [done + low, done + high]]);
  return html`
    <${Card} title="The forecast over time">
      <${Chart} label="The labels that the project will need in all, as forecast after each number of labels" xLabel="Labels so far" counts series=${[{ points, dots: true }]}>
        The labels that people will give in all, with the likely range.
      <//>
    <//>`;
}

export function ByClass({ graph, finish }) {
  const columns = {
    Class: ({ name, min_recall: least }) => html`<a href=${projectLink(graph.id, "labels", { label: name })}>${breakable(name)}</a>${least && html`<small>Find at least ${percent(least)}</small>`}`,
    "By people": (one) => count(one.labelled),
    Predicted: (one) => count(one.predicted),
    "Missed in checks": (one) => (one.checked ? `${count(one.missed)} of ${count(one.checked)}` : "Not checked"),
  };
  return html`
    <${Card} title="By class" about="The class that the model misses most is first.">
      ${finish.classes.length ? html`<${Table} label="The finish by class" rows=${finish.classes} rowKey="name" columns=${columns} tall grid />` : html`<p class="muted">Nothing is labelled yet.</p>`}
    <//>`;
}
