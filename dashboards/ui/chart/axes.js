// The ranges and ticks of a chart.

import { extent } from "../lib/lists.js";
import { paint } from "../lib/theme.js";

export const font = "12px system-ui, sans-serif";

/** In pixels, of a label in that font. */
const widestLetter = 7.2;

const wholeSteps = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 50000];

/**
 * @param {Axis} spec
 * @param {"x" | "y"} direction
 * @returns {uPlot.Axis}
 */
export function axis(spec, direction) {
  const space = direction === "x" ? (spec.space ?? 80) : 40;
  /** @type {uPlot.Axis} */
  const options = {
    font,
    space,
    label: spec.label,
    labelFont: font,
    labelSize: 20,
    stroke: paint("var(--muted)"),
    grid: { stroke: paint("var(--line)", 0.7), width: 1 },
    ticks: { show: false },
    filter: (_, ticks) => ticks,
    values: (plot, ticks) =>
      ticks.map((tick) => {
        const text = spec.format(tick);
        return direction === "x" && overhangs(plot, tick, text) ? "" : text;
      }),
    size: (_, labels) => {
      const texts = labels ?? [];
      if (direction === "x") return texts.some((text) => text.includes("\n")) ? 44 : 28;
      return 16 + widestLetter * Math.max(3, ...texts.map((text) => text.length));
    },
  };
  if (spec.whole) options.incrs = wholeSteps;
  if (spec.log) {
    options.splits = ({ width, height }, _, min, max) =>
      logTicks(min, max, (direction === "x" ? width - 80 : height - 60) / space);
  }
  return options;
}

/**
 * Whether the chart's right edge would cut a label off.
 * @param {uPlot} plot
 * @param {number} x
 * @param {string} text
 */
function overhangs(plot, x, text) {
  const halfWidth = (widestLetter / 2) * Math.max(...text.split("\n").map(({ length }) => length));
  return plot.valToPos(x, "x", true) / uPlot.pxRatio + halfWidth > plot.width;
}

/**
 * The finest round numbers of which no more than room fit.
 * @param {number} min
 * @param {number} max
 * @param {number} room
 */
function logTicks(min, max, room) {
  const first = Math.floor(Math.log10(min));
  const decades = Array.from({ length: Math.ceil(Math.log10(max)) - first + 1 }, (_, i) => 10 ** (first + i));
  /** @param {number[]} mantissas */
  const within = (mantissas) => decades.flatMap((decade) => mantissas.map((m) => m * decade)).filter((x) => x >= min && x <= max);
  /** @param {number} step */
  const every = (step) => Array.from({ length: Math.round(9 / step) }, (_, i) => 1 + i * step);
  const fitting = [every(0.02), every(0.1), every(0.5), every(1), [1, 2, 5], [1, 3]]
    .map(within)
    .find((ticks) => ticks.length <= room);
  const powers = within([1]);
  return fitting ?? powers.filter((_, i) => i % Math.ceil(powers.length / Math.max(1, room)) === 0);
}

/**
 * @param {Axis} spec
 * @param {number} min
 * @param {number} max
 * @param {number} margin A share of the range.
 * @returns {[number, number]}
 */
function padded(spec, min, max, margin) {
  if (spec.log) {
    const factor = max > min ? (max / min) ** margin : 1.5;
    return [min / factor, max * factor];
  }
  const room = (max - min) * margin || (spec.whole ? 1 : spec.time ? 3600e3 : Math.abs(max) * 0.05 || 1);
  return [spec.whole || min < 0 ? min - room : Math.max(0, min - room), max + room];
}

/**
 * @param {Axis} spec
 * @param {number} min
 * @param {number} max
 */
export function xRange(spec, min, max) {
  return padded(spec, min, max, spec.margin ?? 0.015);
}

/**
 * Fits what lies between two values of x. Where there is a band, a far spike is not allowed to flatten the rest.
 * @param {Chart} spec
 * @param {number} from
 * @param {number} to
 */
export function yRange(spec, from, to) {
  /** @param {{x: number}} point */
  const inView = ({ x }) => x >= from && x <= to;
  const traces = spec.traces.filter(({ rail }) => !rail);
  const values = traces.flatMap(({ points, band = [] }) => {
    const ys = points.filter(inView).map(({ y }) => y);
    const edges = band.filter(inView).flatMap(({ low, high }) => [low, high]);
    if (edges.length === 0) return ys;
    const [low, high] = extent(edges);
    const reach = Math.max(1.1, Math.sqrt(high / low));
    // Three far points in a row are no spike, and the newest may be the start of a step.
    const far = ys.map((y) => y < low / reach || y > high * reach);
    return [low, high, ...ys.filter((_, i) => !far[i] || (far[i - 1] && far[i + 1]) || i === ys.length - 1)];
  });
  const [min, max] = extent(values.length ? values : traces.flatMap(({ points }) => points.map(({ y }) => y)));
  const margin = traces.length < spec.traces.length ? 0.13 : 0.07;
  if (min > max) return padded(spec.y, 1, 1, margin);
  return padded(spec.y, spec.y.fromZero && !spec.y.log ? Math.min(0, min) : min, max, margin);
}
