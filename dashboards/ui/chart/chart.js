// Charts of points and lines. uPlot lays out the axes, draws the lines and bands, and zooms.

import { h } from "../lib/dom.js";
import { distinct, extent } from "../lib/lists.js";
import { visitSignal } from "../lib/navigation.js";
import { paint } from "../lib/theme.js";
import { axis, xRange, yRange } from "./axes.js";
import { drawMarks, drawPoints, drawTags, symbol } from "./drawing.js";
import { attachPointer } from "./pointer.js";
import { isUseful, recordZoom, zoomInAddress } from "./zoom.js";

/** @import {Zoom} from "./zoom.js" */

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

/** @param {{label: Child, color: string, shape?: Shape}[]} entries */
export function legend(entries) {
  const items = entries.map((entry) => h("li", {}, symbol(entry), entry.label));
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
  const whole = xRange(spec.x, ...extent(xs));
  let zoom = zoomInAddress(spec);
  const leave = h("button", { type: "button", class: "unzoom", hidden: !zoom, onclick: () => zoomTo(undefined) }, "Zoom out");

  /** @param {Zoom | undefined} range */
  function zoomTo(range) {
    if (range === zoom) return;
    recordZoom(spec, range);
    // The address rounds it, and a reload must show the same.
    zoom = zoomInAddress(spec);
    if (document.activeElement === leave) frame.focus();
    leave.hidden = !zoom;
    const [min, max] = zoom ?? whole;
    plot.setScale("x", { min, max });
  }

  /** @param {uPlot} u */
  function zoomToSelection(u) {
    /** @type {Zoom} */
    const range = [u.posToVal(u.select.left, "x"), u.posToVal(u.select.left + u.select.width, "x")];
    u.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (isUseful(spec, range)) zoomTo(range);
  }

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
      cursor: {
        x: false,
        y: false,
        points: { show: false },
        drag: { x: true, y: false, dist: 8, setScale: false },
        bind: { dblclick: () => null },
      },
      scales: {
        x: { time: spec.x.time ?? false, distr: spec.x.log ? 3 : 1, range: () => zoom ?? whole },
        y: {
          distr: spec.y.log ? 3 : 1,
          range: () => yRange(spec, ...(zoom ?? whole)),
        },
      },
      axes: [axis(spec.x, "x"), axis(spec.y, "y")],
      series: [{}, ...curves.map(({ style }) => ({ spanGaps: true, points: { show: false }, ...style }))],
      // The two curves of a band follow each other, and the series count from 1.
      bands: curves.flatMap(({ fillBelow }, i) =>
        fillBelow ? [{ series: /** @type {[number, number]} */ ([i + 1, i + 2]), fill: fillBelow }] : [],
      ),
      hooks: {
        draw: [(u) => drawMarks(u, spec.marks ?? []), (u) => drawPoints(u, spec.traces), (u) => drawTags(u, spec.traces)],
        setSelect: [zoomToSelection],
      },
    },
    [xs, ...columns],
    frame,
  );
  frame.after(leave);
  frame.addEventListener("dblclick", () => zoomTo(undefined));
  attachPointer(plot, frame, spec.traces, () => Boolean(zoom));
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
