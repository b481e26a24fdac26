// Charts of points and lines. uPlot lays out the axes, draws the lines and bands, and zooms.

import { h } from "../lib/dom.js";
import { distinct } from "../lib/lists.js";
import { visitSignal } from "../lib/navigation.js";
import { paint } from "../lib/theme.js";
import { swatch } from "../lib/widgets.js";
import { axis, xRange, yRange } from "./axes.js";
import { drawMarks, drawPoints } from "./drawing.js";
import { attachPointer } from "./pointer.js";

/** @param {Chart} spec */
export function chart(spec) {
  const height = spec.height ?? 360;
  const frame = h("div", {
    class: "plot",
    tabindex: 0,
    role: "application",
    "aria-label": `${spec.label}. The arrow keys move between points, and Enter opens one.`,
    style: { height: `${height}px` },
  });
  /** @type {uPlot | undefined} */
  let plot;
  // The frame has no width until the page is shown.
  const observer = new ResizeObserver(() => {
    const size = { width: frame.clientWidth, height };
    if (plot) plot.setSize(size);
    else if (size.width > 0) plot = draw(spec, frame, size);
  });
  observer.observe(frame);
  visitSignal().addEventListener("abort", () => {
    observer.disconnect();
    // The picture stays until the next page replaces it.
    const picture = plot?.root;
    plot?.destroy();
    if (picture) frame.prepend(picture);
  });
  return h("figure", {}, frame);
}

/** @param {{label: Child, color: string}[]} entries */
export function legend(entries) {
  const items = entries.map(({ label, color }) => h("li", {}, swatch(color), label));
  return h("ul", { class: "legend" }, items);
}

/**
 * @param {Chart} spec
 * @param {HTMLElement} frame
 * @param {{width: number, height: number}} size
 */
function draw(spec, frame, size) {
  const curves = spec.traces.flatMap(curvesOf);
  const xs = distinct(curves.flatMap(({ points }) => points.map(({ x }) => x))).sort((a, b) => a - b);
  const columns = curves.map(({ points }) => {
    const byX = new Map(points.map(({ x, y }) => [x, y]));
    return xs.map((x) => byX.get(x) ?? null);
  });
  const plot = new uPlot(
    {
      ...size,
      ms: 1,
      padding: [spec.marks?.length ? 40 : 12, 16, 0, 0],
      legend: { show: false },
      cursor: { x: false, y: false, points: { show: false }, drag: { x: true, y: false, dist: 8 } },
      scales: {
        x: { time: spec.x.time ?? false, distr: spec.x.log ? 3 : 1, range: (_, min, max) => xRange(spec.x, min, max) },
        y: {
          distr: spec.y.log ? 3 : 1,
          range: ({ scales }) => yRange(spec, scales.x?.min ?? -Infinity, scales.x?.max ?? Infinity),
        },
      },
      axes: [axis(spec.x, "x"), axis(spec.y, "y")],
      series: [{}, ...curves.map(({ style }) => ({ spanGaps: true, points: { show: false }, ...style }))],
      // The two curves of a band follow each other, and the series count from 1.
      bands: curves.flatMap(({ fillBelow }, i) =>
        fillBelow ? [{ series: /** @type {[number, number]} */ ([i + 1, i + 2]), fill: fillBelow }] : [],
      ),
      hooks: { draw: [(u) => drawMarks(u, spec.marks ?? []), (u) => drawPoints(u, spec.traces)] },
    },
    [xs, ...columns],
    frame,
  );
  attachPointer(plot, frame, spec.traces);
  return plot;
}

/**
 * @param {Trace} trace
 * @returns {{points: {x: number, y: number}[], style: uPlot.Series, fillBelow?: string}[]}
 */
function curvesOf({ points, color, line, band = [] }) {
  const unseen = { stroke: "transparent", width: 1 };
  const styles = {
    solid: { stroke: paint(color), width: 2 },
    faint: { stroke: paint(color, 0.45), width: 1 },
    dashed: { stroke: paint(color), width: 1.5, dash: [6, 5] },
  };
  const own = { points, style: line ? styles[line] : unseen };
  if (band.length === 0) return [own];
  return [
    { points: band.map(({ x, high }) => ({ x, y: high })), style: unseen, fillBelow: paint(color, 0.16) },
    { points: band.map(({ x, low }) => ({ x, y: low })), style: unseen },
    { points: band.map(({ x, middle }) => ({ x, y: middle })), style: { stroke: paint(color), width: 1.5 } },
    own,
  ];
}
