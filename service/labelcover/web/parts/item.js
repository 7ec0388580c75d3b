// An item's row of data, and its label.

import { classesOf, verdict } from "../core/format.js";
import { createContext, html, useContext } from "../core/preact.js";
import { Tag } from "./layout.js";

const CELLS_IN_EXCERPT = 6;
const LONG_CELL = 60;

/** Of the project on the screen, as `{text, hidden}`: its text column, if it has one, and those not to show. */
export const Columns = createContext({});

const shown = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));

/** Gives an item's text, or null where the project has none, and its other cells. */
function useCells(data = {}) {
  const { text, hidden = [] } = useContext(Columns);
  const cells = Object.entries(data).filter(([name]) => !hidden.includes(name)).map(([name, value]) => [name, shown(value ?? "").trim()]);
  const main = cells.find(([name]) => (text ? name === text : name.toLowerCase() === "text"));
  return [main?.[1] || (text ? "" : null), cells.filter((cell) => cell !== main && cell[1])];
}

export function Item({ node, data }) {
  const [text, others] = useCells(data);
  const cell = ([name, value]) => html`<div class=${value.length > LONG_CELL ? "long" : ""}><dt>${name}</dt><dd dir="auto">${value}</dd></div>`;
  return html`
    ${text === "" && html`<p class="muted">This item has no text.</p>`}
    ${(text || !others.length) && text !== "" && html`<p class="text" dir="auto">${text ?? node}</p>`}
    ${others.length > 0 && html`<dl class="cells ${text ? "" : "main"}">${others.map(cell)}</dl>`}`;
}

/** For lists. */
export function Excerpt({ node, data }) {
  const [text, others] = useCells(data);
  const start = text || others.slice(0, CELLS_IN_EXCERPT).map((cell) => cell.join(": ")).join(" · ");
  return html`<div class="excerpt">${start && html`<span dir="auto">${start.slice(0, 400)}</span>`}<small class="id">${node}</small></div>`;
}

/** A class's name, which may wrap after an underscore. */
export const breakable = (name) => name.split(/(?<=_)/).map((part, at) => (at ? html`<wbr />${part}` : part));

/** A vote, a label or a prediction. */
export function Verdict({ of }) {
  const names = classesOf(of);
  if (names?.length) return html`<span class="tags">${names.map((name) => html`<${Tag} kind="class">${breakable(name)}<//>`)}</span>`;
  return html`<${Tag} kind=${of.status === "conflict" ? "warning" : ""}>${verdict(of)}<//>`;
}
