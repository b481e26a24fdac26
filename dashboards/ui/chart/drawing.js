// What a chart draws on top of its lines.

import { h } from "../lib/dom.js";
import { paint } from "../lib/theme.js";
import { font } from "./axes.js";

/**
 * Where a point is within the plot, in CSS pixels. One beyond the top or the bottom sits on that edge.
 * @param {uPlot} plot
 * @param {Trace} trace
 * @param {Point} point
 */
export function place(plot, { rail }, { x, y }) {
  const [width, height] = [plot.bbox.width / uPlot.pxRatio, plot.bbox.height / uPlot.pxRatio];
  const [left, trueTop] = [plot.valToPos(x, "x"), rail ? height - rail : plot.valToPos(y, "y")];
  const top = Math.max(0, Math.min(height, trueTop));
  return { left, top, beyond: Math.sign(trueTop - top), inView: left >= -1 && left <= width + 1 };
}

/**
 * @param {uPlot} plot
 * @param {(context: CanvasRenderingContext2D) => void} draw In CSS pixels from the plot's corner.
 */
function withinPlot({ ctx, bbox }, draw) {
  ctx.save();
  ctx.setTransform(uPlot.pxRatio, 0, 0, uPlot.pxRatio, bbox.left, bbox.top);
  ctx.setLineDash([]);
  draw(ctx);
  ctx.restore();
}

/**
 * @param {uPlot} plot
 * @param {Trace[]} traces
 */
export function drawPoints(plot, traces) {
  const surface = paint("var(--surface)");
  withinPlot(plot, (context) => {
    for (const trace of traces) {
      const { points, color, radius, shape = "circle" } = trace;
      const shown = points
        .filter(({ tip }) => tip)
        .map((point) => ({ hollow: point.hollow, ...place(plot, trace, point) }))
        .filter(({ inView }) => inView);
      const size = radius ?? Math.max(1.4, Math.min(3.5, plot.width / shown.length / 4.5));
      const ink = paint(color);
      context.strokeStyle = ink;
      context.lineWidth = shape === "cross" ? 2 : 1.3;
      for (const { left, top, beyond, hollow } of shown) {
        context.beginPath();
        if (beyond) {
          context.moveTo(left, top + 3 * beyond);
          context.lineTo(left - 4, top - 4 * beyond);
          context.lineTo(left + 4, top - 4 * beyond);
          context.closePath();
        } else {
          outline(context, shape, left, top, hollow || shape !== "circle" ? Math.max(size, 2.8) : size);
        }
        const open = hollow || shape === "cross" || shape === "gap";
        context.fillStyle = open ? surface : ink;
        context.fill();
        if (open) context.stroke();
      }
    }
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Shape} shape
 * @param {number} x
 * @param {number} y
 * @param {number} size
 */
function outline(context, shape, x, y, size) {
  switch (shape) {
    case "circle":
      return context.arc(x, y, size, 0, 2 * Math.PI);
    case "diamond":
      context.moveTo(x - 1.4 * size, y);
      context.lineTo(x, y - 1.4 * size);
      context.lineTo(x + 1.4 * size, y);
      context.lineTo(x, y + 1.4 * size);
      return context.closePath();
    case "cross":
      for (const side of [-size, size]) {
        context.moveTo(x - size, y - side);
        context.lineTo(x + size, y + side);
      }
      return;
    default:
      return context.rect(x - size, y - size, 2 * size, 2 * size);
  }
}

/**
 * A trace's colour and shape, for a legend or a tip.
 * @param {{color: string, shape?: Shape}} trace
 */
export const symbol = ({ color, shape }) => h("span", { class: `swatch symbol ${shape ?? ""}`, style: { color } });

/**
 * Names lines near their last point in view. A name that would cover a point or another name, or repeat that, is left to the legend.
 * @param {uPlot} plot
 * @param {Trace[]} traces
 */
export function drawTags(plot, traces) {
  /** @type {{tag: string, from: number, to: number, top: number}[]} */
  const taken = [];
  const height = plot.bbox.height / uPlot.pxRatio;
  const drawn = traces.flatMap((trace) => trace.points.map((point) => place(plot, trace, point)));
  withinPlot(plot, (context) => {
    Object.assign(context, { font, lineWidth: 3, lineJoin: "round", textAlign: "left", textBaseline: "bottom" });
    context.strokeStyle = paint("var(--surface)");
    for (const trace of traces) {
      const { tag, color, points } = trace;
      const end = tag && points.map((point) => place(plot, trace, point)).findLast(({ inView }) => inView);
      if (!tag || !end) continue;
      const text = tag.length > 32 ? `${tag.slice(0, 31)}…` : tag;
      const length = context.measureText(text).width;
      const from = Math.max(0, end.left - length);
      /** @param {number} y */
      const isFree = (y) =>
        !taken.some(
          (other) => other.from < from + length && from < other.to && Math.abs(other.top - y) < (other.tag === tag ? 40 : 14),
        );
      /** @param {number} y */
      const covers = (y) =>
        drawn.some(({ left, top }) => left > from - 4 && left < from + length + 4 && top > y - 17 && top < y + 4);
      const top = [-7, 20, -17, 30, -27, 40]
        .map((offset) => end.top + offset)
        .find((y) => y > 4 && y < height && isFree(y) && !covers(y));
      if (top === undefined) continue;
      taken.push({ tag, from, to: from + length, top });
      context.fillStyle = paint(color);
      context.strokeText(text, from, top);
      context.fillText(text, from, top);
    }
  });
}

/**
 * Upright lines, each on the shade of its range, with their labels in two rows above the plot. A label that would cover another is left out.
 * @param {uPlot} plot
 * @param {Mark[]} marks The first have the first claim to a place.
 */
export function drawMarks(plot, marks) {
  const [width, height] = [plot.bbox.width / uPlot.pxRatio, plot.bbox.height / uPlot.pxRatio];
  /** @type {{row: number, from: number, to: number}[]} */
  const taken = [];
  withinPlot(plot, (context) => {
    Object.assign(context, { font, lineWidth: 1, textAlign: "left", textBaseline: "bottom" });
    for (const { x, label, color, dashed, range } of marks) {
      if (range) {
        const [start = 0, end = 0] = range.map((edge) => Math.max(0, Math.min(width, plot.valToPos(edge, "x"))));
        context.fillStyle = paint(color, 0.08);
        context.fillRect(start, 0, end - start, height);
      }
      const left = Math.round(plot.valToPos(x, "x")) + 0.5;
      if (left < 0 || left > width) continue;
      const length = context.measureText(label).width;
      const from = Math.max(0, Math.min(width - length, left - length / 2));
      const row = [0, 1].find(
        (n) => !taken.some((other) => other.row === n && other.from < from + length + 8 && from - 8 < other.to),
      );
      context.strokeStyle = context.fillStyle = paint(color);
      context.setLineDash(dashed ? [3, 4] : []);
      context.beginPath();
      context.moveTo(left, -4);
      context.lineTo(left, height);
      context.stroke();
      if (row === undefined) continue;
      taken.push({ row, from, to: from + length });
      context.fillText(label, from, -6 - 15 * row);
    }
  });
}
