// The figures that a benchmark's history can be drawn by.

import { amount, figureLabel, ownFigures } from "../lib/figures.js";
import { bytes, percent, plain, plainDuration, scientific } from "../lib/format.js";
import { distinct } from "../lib/lists.js";

/**
 * @typedef {object} Metric
 * @property {string} key
 * @property {string} label
 * @property {string} unit
 * @property {Words} better
 * @property {boolean} judged
 * @property {boolean} [ofTime] Whether a formula makes it from the time.
 * @property {(row: Rows["history"]) => Figure | undefined} [read] Where the query "history" has it. Any other needs "figure-history".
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
  const facts = distinct(history.flatMap((row) => Object.keys(row.facts ?? {}))).sort();
  const further = [...ofMeasurement, ...facts.map(factMetric)].filter(
    ({ key, read }) => !metrics.some((metric) => metric.key === key) && history.some((row) => typeof read?.(row) === "number"),
  );
  if (metrics.length === 0) further.splice(further.findIndex(({ key }) => key === "max_error") + 1, 0, rightAnswers);
  return [...metrics, ...further];
}

/**
 * @param {Rows["series-figures"]} row
 * @param {Rows["history"][]} history
 * @returns {Metric}
 */
function metricOf({ figure, unit, better, judged }, history) {
  const column = /** @type {keyof Speeds} */ (figure);
  const inHistory = ownFigures.has(figure) && history.some((row) => row[column] !== null);
  return {
    key: figure,
    label: figureLabel(figure),
    unit,
    better,
    judged,
    ofTime: inHistory && !judged,
    read: inHistory ? (row) => row[column] : undefined,
    tick: (x) => (x > 0 && unit === "s" ? plainDuration(x) : x > 0 && unit === "B" ? bytes(x) : plain(x)),
    text: (value) => amount(value, unit),
  };
}

/**
 * @param {string} key
 * @param {string} label
 * @param {string} unit
 * @param {Words} better
 * @param {Metric["read"]} read
 * @returns {Metric}
 */
const unjudged = (key, label, unit, better, read) => ({
  ...metricOf({ figure: key, unit, better, judged: false }, []),
  label,
  read,
});

/** @type {Metric[]} What a measurement tells besides its figures. */
const ofMeasurement = [
  {
    ...unjudged("pct_of_peak", "Percent of peak", "%", "higher", (row) => row.pct_of_peak),
    ofTime: true,
    tick: (x) => `${plain(x)}%`,
    text: (value) => `${percent(value)} of peak`,
  },
  { ...unjudged("max_error", "Error", "", "lower", (row) => row.max_error), tick: (x) => x.toExponential(2), text: scientific },
  {
    ...unjudged("spread", "Spread", "", "lower", (row) => row.spread),
    tick: (x) => `${plain(100 * x)}%`,
    text: (x) => percent(100 * x),
  },
  // Zero means that nothing was built.
  unjudged("build_seconds", "Build time", "s", "lower", (row) => row.build_seconds || null),
];

/** @type {Metric} For a benchmark without figures, whose wrong answers still need a chart. */
const rightAnswers = {
  ...unjudged("correct", "Right answers", "", null, () => 1),
  tick: (x) => (Math.abs(x - 1) < 1e-9 ? "right" : ""),
  text: () => "right",
};

/**
 * What the compiler or the device tells of a kernel, such as its registers.
 * @param {string} name
 */
const factMetric = (name) =>
  unjudged(name, name.replaceAll("_", " "), name.endsWith("_bytes") ? "B" : "", null, (row) => row.facts?.[name]);

/**
 * A chart's axis: the metric, its unit unless the label or the ticks give it, and its direction.
 * @param {Metric} metric
 */
export function axisLabel({ label, unit, better, read }) {
  const ownUnit = !read && !["", "s", "B"].includes(unit) && unit;
  return [label, ownUnit, better && `${better} is better`].filter(Boolean).join(", ");
}
