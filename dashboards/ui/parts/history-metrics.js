// The figures that a benchmark's history can be drawn by.

import { amount, figureLabel, ownFigures } from "../lib/figures.js";
import { bytes, percent, plain, plainDuration } from "../lib/format.js";

/**
 * @typedef {object} Metric
 * @property {string} key
 * @property {string} label
 * @property {string} unit
 * @property {Words} better
 * @property {boolean} judged
 * @property {keyof Speeds} [column] Where the query "history" has it. Any other needs "figure-history".
 * @property {Axis["format"]} tick
 * @property {(value: number) => string} text
 */

/**
 * Lists a benchmark's metrics, the default first: its main figure, or else the TFLOP/s that a formula makes of that.
 * @param {Rows["series-figures"][]} figures
 * @param {Rows["history"][]} history
 * @returns {Metric[]}
 */
export function metricsOf(figures, history) {
  const own = [...ownFigures.keys()];
  /** @param {Rows["series-figures"]} row */
  function place({ figure, judged }) {
    if (figure === "tflops" && !judged) return -1;
    return (own.includes(figure) ? own.indexOf(figure) : own.length) + (judged ? 0 : own.length + 1);
  }
  const metrics = figures.toSorted((a, b) => place(a) - place(b)).map((row) => metricOf(row, history));
  return history.some((row) => row.pct_of_peak !== null) ? [...metrics, percentOfPeak] : metrics;
}

/**
 * @param {Rows["series-figures"]} row
 * @param {Rows["history"][]} history
 * @returns {Metric}
 */
function metricOf({ figure, unit, better, judged }, history) {
  const column = /** @type {keyof Speeds} */ (figure);
  return {
    key: figure,
    label: figureLabel(figure),
    unit,
    better,
    judged,
    column: ownFigures.has(figure) && history.some((row) => row[column] !== null) ? column : undefined,
    tick: (x) => (x > 0 && unit === "s" ? plainDuration(x) : x > 0 && unit === "B" ? bytes(x) : plain(x)),
    text: (value) => amount(value, unit),
  };
}

/** @type {Metric} */
const percentOfPeak = {
  key: "pct_of_peak",
  label: "Percent of peak",
  unit: "%",
  better: "higher",
  judged: false,
  column: "pct_of_peak",
  tick: (x) => `${plain(x)}%`,
  text: (value) => `${percent(value)} of peak`,
};

/**
 * A chart's axis: the metric, its unit unless the label or the ticks give it, and its direction.
 * @param {Metric} metric
 */
export function axisLabel({ label, unit, better, column }) {
  const ownUnit = !column && !["", "s", "B"].includes(unit) && unit;
  return [label, ownUnit, better && `${better} is better`].filter(Boolean).join(", ");
}
