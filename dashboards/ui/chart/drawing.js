// What a chart draws on top of its lines.

import { paint } from "../lib/theme.js";
import { font } from "./axes.js";

/**
 * Where a point is within the plot, in CSS pixels. One beyond the top or the bottom sits on that edge.
 * @param {uPlot} plot
 * @param {Point} point
 */
export function place(plot, { x, y }) {
  const [width, height] = [plot.bbox.width / uPlot.pxRatio, plot.bbox.height / uPlot.pxRatio];
  const [left, trueTop] = [plot.valToPos(x, "x"), plot.valToPos(y, "y")];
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
    for (const { points, color, radius } of traces) {
      const shown = points
        .filter(({ tip }) => tip)
        .map((point) => ({ hollow: point.hollow, ...place(plot, point) }))
        .filter(({ inView }) => inView);
      const size = radius ?? Math.max(1.4, Math.min(3.5, plot.width / shown.length / 4.5));
      const ink = paint(color);
      context.strokeStyle = ink;
      context.lineWidth = 1.3;
      for (const { left, top, beyond, hollow } of shown) {
        context.beginPath();
        if (beyond) {
          context.moveTo(left, top + 3 * beyond);
          context.lineTo(left - 4, top - 4 * beyond);
          context.lineTo(left + 4, top - 4 * beyond);
          context.closePath();
        } else {
          context.arc(left, top, hollow ? Math.max(size, 2.8) : size, 0, 2 * Math.PI);
        }
        context.fillStyle = hollow ? surface : ink;
        context.fill();
        if (hollow) context.stroke();
      }
    }
  });
}

/**
 * Upright lines, with their labels in two rows above the plot. A label that would cover another is left out.
 * @param {uPlot} plot
 * @param {Mark[]} marks The first have the first claim to a place.
 */
export function drawMarks(plot, marks) {
  const [width, height] = [plot.bbox.width / uPlot.pxRatio, plot.bbox.height / uPlot.pxRatio];
  /** @type {{row: number, from: number, to: number}[]} */
  const taken = [];
  withinPlot(plot, (context) => {
    Object.assign(context, { font, lineWidth: 1, textAlign: "left", textBaseline: "bottom" });
    for (const { x, label, color, dashed } of marks) {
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
