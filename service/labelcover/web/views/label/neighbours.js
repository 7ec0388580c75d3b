// What an item is linked to, with each link's direction and cells.

import { count, counted } from "../../core/format.js";
import { html, useState } from "../../core/preact.js";
import { useConstant } from "../../core/requests.js";
import { Excerpt } from "../../parts/item.js";
import { Card } from "../../parts/layout.js";

const [AT_FIRST, MOST] = [5, 200];
const PARALLEL_LINKS = 3;
const DIRECTIONS = { out: "From this item", in: "To this item", both: "Both ways" };

/** The following item's are fetched while they are hidden. */
export function Neighbours({ graph, node, hidden, byLikeness }) {
  const [limit, setLimit] = useState(AT_FIRST);
  const found = useConstant(`/graphs/${graph.id}/nodes`, { node, limit }).latest?.items[0];
  if (hidden || !found?.degree) return null;
  const { degree, neighbours } = found;
  const hasMore = neighbours.length < degree;
  const links = (one) => !byLikeness && html`<${Links} to=${one} most=${limit > AT_FIRST ? Infinity : PARALLEL_LINKS} />`;
  const isCut = hasMore || neighbours.some(({ edges }) => edges?.length > PARALLEL_LINKS);
  return html`
    <${Card} title=${byLikeness ? "Similar items" : "Linked items"} about=${hasMore && `${count(neighbours.length)} of ${counted(degree, "item")}`}>
      <ul class="plain">${neighbours.map((one) => html`<li><${Excerpt} node=${one.id} data=${one.data} />${links(one)}</li>`)}</ul>
      ${isCut && limit === AT_FIRST && html`<div class="row"><button class="small" onClick=${() => setLimit(MOST)}>Show more</button></div>`}
    <//>`;
}

function Links({ to, most }) {
  const edges = to.edges?.length ? to.edges : [{ direction: to.direction, data: {} }];
  const described = ({ direction, data }) =>
    [DIRECTIONS[direction], ...Object.entries(data).map(([name, cell]) => `${name}: ${String(cell).slice(0, 100)}`)].filter(Boolean).join(" · ");
  const lines = edges.slice(0, most).map(described).filter(Boolean);
  if (edges.length > most) lines.push(`And ${counted(edges.length - most, "more link")}`);
  return lines.map((line) => html`<div class="excerpt muted"><small dir="auto">${line}</small></div>`);
}
