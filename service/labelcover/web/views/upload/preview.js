// Asking the service how it would read a file.

import { counted } from "../../core/format.js";
import { html } from "../../core/preact.js";
import { useAnswer, useSession } from "../../core/requests.js";
import { Table } from "../../parts/layout.js";

const SAMPLE_BYTES = 1 << 20;
const SHOWN_COLUMNS = 8;

/** The first lines of a large text table, or null. */
async function sampleOf(file) {
  if (file.size < 4 * SAMPLE_BYTES || !/\.(csv|tsv|txt|jsonl|edges|edgelist)$/i.test(file.name)) return null;
  const start = new Uint8Array(await file.slice(0, SAMPLE_BYTES).arrayBuffer());
  return new File([start.subarray(0, start.lastIndexOf(10) + 1)], file.name);
}

export function usePreview(file, options) {
  const { api } = useSession();
  async function ask(signal) {
    const look = (part) => api.upload("POST", "/previews", { ...options, file: part }, { signal });
    // A cut may fall inside a quoted cell, so only the whole file can be called broken.
    const seen = await sampleOf(file).then((sample) => sample && look(sample)).catch(() => null);
    return seen && !seen.error ? seen : look(file);
  }
  return useAnswer(ask, [file, JSON.stringify(options)]);
}

/** A file's first rows. The columns in `marked` are shown even if there are many. */
export function Rows({ name, preview, marked }) {
  const cell = (column, at) => (row) => html`<span class="cell ${marked.includes(column) ? "marked" : ""}" dir="auto">${row[at]}</span>`;
  const columns = preview.columns.map((column, at) => [column, (at < SHOWN_COLUMNS || marked.includes(column)) && cell(column, at)]);
  const others = columns.filter(([, shown]) => !shown).map(([column]) => column);
  return preview.rows.length > 0 && html`
    <${Table} label="The first rows of ${name}" rows=${preview.rows} columns=${columns} grid />
    ${others.length > 0 && html`<small>${`It has ${counted(others.length, "more column")}: ${others.slice(0, 30).join(", ")}${others.length > 30 ? " and others" : ""}.`}</small>`}`;
}
