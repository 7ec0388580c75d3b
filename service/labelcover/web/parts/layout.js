// The frames that views are built of.

import { count, percent } from "../core/format.js";
import { html, useId, useLayoutEffect, useRef } from "../core/preact.js";

/** A whole view. Its heading takes the focus, so that a screen reader says where a link has led. */
export function View({ title, about, actions, children }) {
  const heading = useRef();
  useLayoutEffect(() => {
    document.title = `${title} · labelcover`;
  }, [title]);
  useLayoutEffect(() => {
    scrollTo(0, 0);
    if (!heading.current.closest("main").contains(document.activeElement)) heading.current.focus({ preventScroll: true });
  }, []);
  return html`
    <div class="heading">
      <div><h1 tabindex="-1" ref=${heading}>${title}</h1>${about && html`<p class="muted">${about}</p>`}</div>
      ${actions && html`<div class="row">${actions}</div>`}
    </div>
    ${children}`;
}

export function Card({ title, about, actions, children }) {
  const id = useId();
  return html`
    <section class="card stack" aria-labelledby=${id}>
      <div class="heading">
        <div><h2 id=${id}>${title}</h2>${about && html`<p class="muted">${about}</p>`}</div>
        ${actions && html`<div class="row">${actions}</div>`}
      </div>
      ${children}
    </section>`;
}

/** `items` has each figure under its name. A false one is left out. */
export function Figures({ items }) {
  const shown = Object.entries(items).filter(([, value]) => value !== false);
  const figure = (value) => (typeof value === "number" ? count(value) : value);
  return html`<dl class="figures">${shown.map(([name, value]) => html`<div><dt>${name}</dt><dd>${figure(value)}</dd></div>`)}</dl>`;
}

export const Bar = ({ share, children = percent(share) }) => html`
  <span class="bar"><span class="track"><i style=${{ width: `${100 * share}%` }} /></span><span>${children}</span></span>`;

/** A whole in parts. `items` has the size of each under its name. */
export function Parts({ items }) {
  const parts = Object.entries(items);
  return html`
    <div class="parts" aria-hidden="true">${parts.map(([, size], at) => html`<i class="p${at}" style=${{ flexGrow: size }} />`)}</div>
    <dl class="figures">${parts.map(([name, size], at) => html`<div><dt class="p${at}">${name}</dt><dd>${count(size)}</dd></div>`)}</dl>`;
}

const STEPS = ["File", "Columns", "Classes", "Errors allowed", "Label"];

/** Where a new project is on its way to the first label. */
export const Steps = ({ at }) => html`
  <ol class="steps" aria-label="Steps">${STEPS.map((name) => html`<li aria-current=${name === at ? "step" : null}>${name}</li>`)}</ol>`;

export const Tag = ({ kind = "", children }) => html`<span class="tag ${kind}">${children}</span>`;

export const Scroller = ({ label, tall, children }) => html`
  <div class="scroller ${tall ? "tall" : ""}" role="group" aria-label=${label} tabindex="0">${children}</div>`;

const UNTITLED = { Actions: "actions", Selected: "selected" };

/**
 * `columns` has, under each heading, the function that gives a row's cell. A false one is left out. On a phone each
 * row becomes a small card, unless it is a `grid`.
 */
export function Table({ label, rows, columns, rowKey, tall, grid }) {
  const shown = (Array.isArray(columns) ? columns : Object.entries(columns)).filter(([, cell]) => cell);
  const row = (one, at) => html`
    <tr key=${rowKey ? one[rowKey] : at}>
      ${shown.map(([name, cell]) => html`<td data-name=${name} class=${Object.hasOwn(UNTITLED, name) ? UNTITLED[name] : ""}>${cell(one, at)}</td>`)}
    </tr>`;
  const heading = ([name]) => html`<th scope="col"><span class=${Object.hasOwn(UNTITLED, name) ? "unseen" : ""}>${name}</span></th>`;
  return html`
    <${Scroller} label=${label} tall=${tall}>
      <table class=${grid ? "" : "folding"} aria-label=${label}>
        <thead><tr>${shown.map(heading)}</tr></thead>
        <tbody>${rows.map(row)}</tbody>
      </table>
    <//>`;
}

/** Links to a list's first and next pages. `href` makes one from the service's cursor, which `name` names. */
export function Pager({ page, name, query, href }) {
  const next = page.next && new URL(page.next).searchParams.get(name);
  if (!next && !query[name]) return null;
  return html`
    <div class="row">
      ${query[name] && html`<a class="button" href=${href({ ...query, [name]: null })}>First page</a>`}
      ${next && html`<a class="button" href=${href({ ...query, [name]: next })}>Next page</a>`}
    </div>`;
}
