// The graph, with each pick and what it reaches in one colour.

import { count } from "../../core/format.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../../core/preact.js";
import { useConstant } from "../../core/requests.js";
import { useWidth } from "../../parts/chart.js";
import { Field, useForm } from "../../parts/forms.js";
import { Loaded } from "../../parts/notices.js";

const NUMBERED_PICKS = 40;
const MARGIN = 14;
const MOST_ZOOM = 16;

/** The golden angle keeps neighbouring ranks apart. */
const colour = (rank) => (rank ? `oklch(52% 0.16 ${(122 + 137.5 * rank) % 360})` : "var(--strong-line)");

export function Drawing({ id }) {
  const layout = useConstant(`/recommendations/${id}/layout`);
  return html`<${Loaded} from=${layout} busy="Drawing the graph…">${(data) => html`<${Picture} layout=${data} />`}<//>`;
}

function Picture({ layout }) {
  const [[box, width], frame] = [useWidth(), useRef()];
  const [zoom, setZoom] = useState(1);
  const form = useForm({ pick: "" });
  const height = Math.min(380, width);
  const alone = Number(form.values.pick) || null;
  const shapes = useMemo(() => width > 0 && drawn(layout, zoom * width, zoom * height, zoom, alone), [layout, width, zoom, alone]);

  /** The point to keep in the middle, in shares of the picture. */
  const middle = useRef([0.5, 0.5]);
  function zoomBy(factor) {
    const { scrollLeft, scrollTop } = frame.current;
    middle.current = [(scrollLeft / width + 0.5) / zoom, (scrollTop / height + 0.5) / zoom];
    setZoom(Math.max(1, Math.min(MOST_ZOOM, zoom * factor)));
  }
  useLayoutEffect(() => {
    const pick = alone && layout.nodes.find(({ rank, hops }) => rank === alone && hops === 0);
    const [x, y] = pick ? [pick.x, pick.y] : middle.current;
    frame.current.scrollTo((x * zoom - 0.5) * width, (y * zoom - 0.5) * height);
  }, [zoom, alone]);

  return html`
    <figure class="drawing stack" ref=${box}>
      <div class="row fields end">
        <${Field} form=${form} name="pick" label="Show only pick number" type="number" min="1" />
        <button data-repeats aria-disabled=${zoom === MOST_ZOOM} onClick=${() => zoomBy(2)}>Zoom in</button>
        <button data-repeats aria-disabled=${zoom === 1} onClick=${() => zoomBy(0.5)}>Zoom out</button>
      </div>
      <div class="scroller" ref=${frame} style=${{ maxHeight: `${height}px` }} role="group" aria-label="The picture" tabindex="0">
        <svg width=${zoom * width} height=${zoom * height} role="img" aria-label="The graph, with each pick and the items that it reaches">${shapes}</svg>
      </div>
      <figcaption>
        Items have their nearest pick's colour, and are grey where none of these picks reaches them.
        ${layout.sampled && ` A sample of ${count(layout.nodes.length)} is shown.`}
      </figcaption>
    </figure>`;
}

/** Zooming makes room for more picks' numbers. With `alone`, only that pick has a colour. */
function drawn({ nodes, edges }, width, height, zoom, alone) {
  const place = (share, length) => (MARGIN + (length - 2 * MARGIN) * share).toFixed(1);
  const places = nodes.map(({ x, y }) => [place(x, width), place(y, height)]);
  const ranks = nodes.map(({ rank }) => (alone && rank !== alone ? null : rank));
  const size = Math.max(1.6, Math.min(5, width / 10 / Math.sqrt(nodes.length)));
  const lines = Map.groupBy(edges, ([a, b]) => (ranks[a] === ranks[b] ? ranks[a] : null));
  const paths = [...lines].map(([rank, some]) => html`<path d=${some.map(([a, b]) => `M${places[a]}L${places[b]}`).join("")} stroke=${colour(rank)} />`);
  const picks = nodes.filter(({ hops }) => hops === 0).length;
  const numbered = alone ?? (picks <= NUMBERED_PICKS * zoom ? Infinity : (NUMBERED_PICKS / 4) * zoom ** 2);

  const isPick = (at) => nodes[at].hops === 0 && Boolean(ranks[at]);
  function dot({ id }, at) {
    const [[x, y], rank] = [places[at], ranks[at]];
    const isNumbered = isPick(at) && rank <= numbered;
    return html`
      <circle class=${isPick(at) ? "pick" : ""} cx=${x} cy=${y} r=${isNumbered ? 8 + 2 * String(rank).length : size + isPick(at)} fill=${colour(rank)}><title>${id}</title></circle>
      ${isNumbered && html`<text x=${x} y=${y} dy="4" text-anchor="middle">${rank}</text>`}`;
  }
  const dots = (arePicks) => nodes.map((node, at) => isPick(at) === arePicks && dot(node, at));
  return [paths, dots(false), dots(true)];
}
