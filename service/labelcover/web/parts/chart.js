// A chart of shares or counts against counts. It is drawn at its true size, so that its text is as large on a phone.

import { count, percent } from "../core/format.js";
import { html, useLayoutEffect, useRef, useState } from "../core/preact.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [280, 46, 22, 12, 44];

const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

/** The width of the element that gets the ref. */
export function useWidth() {
  const box = useRef();
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => requestAnimationFrame(() => setWidth(entry.contentRect.width)));
    observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return [box, width];
}

function ticks(most, room) {
  const rough = Math.max(most / room, most >= 1 ? 1 : 0);
  const step = [1, 2, 5, 10].map((one) => one * 10 ** Math.floor(Math.log10(rough))).find((one) => one >= rough);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, at) => at * step);
}

/**
 * Each of `series` is `{name, points, faint, dots}`, and a point is `[x, y]`, perhaps with an interval after it.
 * Its y is a share, or with `counts` any number. `marker` is a point to single out. `onPick` gets the x that was clicked.
 */
export function Chart({ label, xLabel, series, counts, marker, onPick, children }) {
  const [box, width] = useWidth();
  const most = series.flatMap(({ points }) => points).reduce((far, [x]) => Math.max(far, x), 0) || 1;
  const across = (x) => LEFT + ((width - LEFT - RIGHT) * x) / most;
  const top = counts ? Math.max(1, ...series.flatMap(({ points }) => points.flatMap(([, ...ys]) => ys.flat()))) : 1;
  const down = (y) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - y / top);

  const line = ({ points, faint, dots }, at) => html`
    <g class="series s${at} ${faint ? "faint" : ""}">
      <polyline points=${points.map(([x, y]) => `${across(x)},${down(y)}`).join(" ")} />
      ${dots && points.map(([x, y, interval]) => html`
        ${interval && html`<path d="M${across(x)} ${down(interval[0])}V${down(interval[1])}" />`}
        <circle cx=${across(x)} cy=${down(y)} r="4" />`)}
    </g>`;
  function onClick(event) {
    const x = event.clientX - event.currentTarget.getBoundingClientRect().left;
    onPick(Math.max(0, Math.min(most, (most * (x - LEFT)) / (width - LEFT - RIGHT))));
  }
  const drawing = () => html`
    ${(counts ? ticks(top, 5) : [0, 0.25, 0.5, 0.75, 1]).map((y) => html`
      <path class="rule" d="M${LEFT} ${down(y)}H${width - RIGHT}" />
      <text x=${LEFT - 8} y=${down(y) + 4} text-anchor="end">${counts ? compact(y) : percent(y)}</text>`)}
    ${ticks(most, width / 80).map((x) => html`<text x=${across(x)} y=${down(0) + 18} text-anchor="middle">${count(x)}</text>`)}
    <text x=${across(most / 2)} y=${HEIGHT - 5} text-anchor="middle">${xLabel}</text>
    ${series.map(line)}
    ${marker && html`
      <path class="guide" d="M${LEFT} ${down(marker[1])}H${across(marker[0])}V${down(0)}" />
      <circle class="marker" cx=${across(marker[0])} cy=${down(marker[1])} r="6" />`}`;

  return html`
    <figure class="chart" ref=${box}>
      <svg width="100%" height=${HEIGHT} role="img" aria-label=${label} class=${onPick ? "pickable" : ""} onClick=${onPick && onClick}>
        ${width > 0 && drawing()}
      </svg>
      <figcaption>
        ${series.length > 1 && html`<div class="legend">${series.map(({ name }, at) => html`<span class="s${at}">${name}</span>`)}</div>`}
        ${children}
      </figcaption>
    </figure>`;
}
