// A timeline as a chart.

import { chart, legend } from "../chart/chart.js";
import { amount, figureLabel, ownChange, stepTone, stepWords } from "../lib/figures.js";
import { day, difference, moment, percent, shortCommit } from "../lib/format.js";
import { resultHref } from "../lib/links.js";
import { distinct, extent, groups, median } from "../lib/lists.js";
import { footnote, muted } from "../lib/widgets.js";
import { axisLabel } from "./history-metrics.js";
import { noiseBand } from "./noise.js";

/** @import {Line, Placed, StepEvent, Timeline} from "./timeline.js" */
/** @import {Metric} from "./history-metrics.js" */

/**
 * Whether a step is one of the metric on show, or of the time that a formula makes that from.
 * @param {StepEvent} event
 * @param {Metric} metric
 */
const moves = ({ step }, { key, column, judged }) =>
  step.figure === key || (Boolean(column) && !judged && ["seconds", "cycles"].includes(step.figure));

/**
 * What a step did to the metric on show, or else to its own figure.
 * @param {StepEvent} event
 * @param {Metric} metric
 */
export function stepSize(event, metric) {
  const { step } = event;
  if (!moves(event, metric)) return `${figureLabel(step.figure)} ${ownChange(step)}`;
  // A rate falls as the time rises.
  return step.figure !== metric.key && metric.better === "higher"
    ? difference(step.before_value / step.after_value)
    : ownChange(step);
}

/**
 * @param {Timeline} timeline
 * @param {Metric} metric
 * @param {string} scale linear, zero, log, relative, or anything else to choose by the data.
 */
export function historyChart(timeline, metric, scale) {
  // Neither ratios nor logarithms can show a zero.
  const positive = timeline.lines.every(({ results }) => results.every(({ value }) => value > 0));
  const relative = positive && scale === "relative";
  const traces = timeline.lines
    .map((line) => traceOf(line, timeline, metric, relative))
    .filter(({ points }) => points.length > 0);
  const [lowest, highest] = extent(traces.map(({ points }) => median(points.map(({ y }) => y))));
  const log = positive && (scale === "log" || (!["linear", "zero"].includes(scale) && highest > 8 * lowest));
  /** @param {number} x */
  function commitAt(x) {
    const slot = timeline.slots[x];
    return slot ? `${shortCommit(slot.commit_sha).slice(0, 14) || "no commit"}\n${day(slot.commit_time)}` : "";
  }
  return [
    legend(
      timeline.lines.map(({ label, color, series }) => ({ label: [label, series.chip && muted(` ${series.chip}`)], color })),
    ),
    chart({
      label: `${metric.label} over commits`,
      height: 400,
      x: { format: commitAt, whole: true, space: 104 },
      y: relative
        ? { label: `${metric.label} against its first results`, format: difference }
        : { label: axisLabel(metric) + (log ? " (log scale)" : ""), format: metric.tick, log, fromZero: scale === "zero" },
      traces,
      marks: marksOf(timeline, metric),
    }),
    footnote(
      metric.better && `${metric.label}: ${metric.better} is better. `,
      "The band is the running median ± 2σ of the noise. Solid uprights are steps, and dashed ones updates of the machine. ",
      "A hollow point was throttled or suspect, and a triangle lies off the scale. Click a point for its samples; drag to zoom, and double-click to go back.",
    ),
  ];
}

/**
 * @param {Line} line
 * @param {Timeline} timeline
 * @param {Metric} metric
 * @param {boolean} relative
 * @returns {Trace}
 */
function traceOf(line, timeline, metric, relative) {
  const unit = relative ? median(line.results.slice(0, 5).map(({ value }) => value)) : 1;
  const steps = timeline.steps.filter((event) => event.line === line);
  const points = line.results.map((result) => ({
    x: result.x,
    y: result.value / unit,
    tip: () =>
      tipOf(
        result,
        metric,
        steps.filter((event) => event.result === result),
      ),
    href: resultHref(result.result_id),
    hollow: result.doubtful,
  }));
  const band = points.every(({ y }) => y > 0) ? noiseBand(points, new Set(steps.map(({ result }) => result.x))) : [];
  return { label: line.label, color: line.color, points, band, line: band.length ? undefined : "solid" };
}

/**
 * @param {Placed} result
 * @param {Metric} metric
 * @param {StepEvent[]} events
 */
function tipOf(result, metric, events) {
  const figures = [
    metric.text(result.value),
    amount(result.tflops, "TFLOP/s"),
    amount(result.seconds, "s"),
    result.pct_of_peak && `${percent(result.pct_of_peak)} of peak`,
  ];
  return [
    distinct(figures.filter(Boolean)).join(" · "),
    ...events.map(({ step }) => `A step: ${stepWords(step)} from here on`),
    muted(shortCommit(result.commit_sha) || "No commit", result.dirty && " modified", ` · ${moment(result.measured_at)}`),
    result.os && muted(result.os),
    result.doubtful && muted("Throttled or suspect"),
  ];
}

/**
 * One mark for all the steps at a commit, and one for all its updates.
 * @param {Timeline} timeline
 * @param {Metric} metric
 * @returns {Mark[]}
 */
function marksOf({ lines, steps, updates }, metric) {
  /** @param {StepEvent} event */
  const size = ({ step }) => Math.abs(Math.log(1 + step.change_pct / 100));
  const largestFirst = steps.toSorted((a, b) => Number(moves(b, metric)) - Number(moves(a, metric)) || size(b) - size(a));
  return [
    ...groups(largestFirst, ({ result }) => result.x).map(([event]) => ({
      x: event.result.x - 0.5,
      label: stepSize(event, metric),
      color: `var(--${stepTone(event.step)})`,
    })),
    ...groups(updates, ({ result }) => result.x).map(([{ result, kind, to }, ...others]) => ({
      x: result.x - 0.25,
      label:
        (to.length > 20 ? `${kind} change` : to) +
        (lines.length > 1 && others.every((other) => other.result.machine === result.machine) ? ` on ${result.machine}` : ""),
      color: "var(--muted)",
      dashed: true,
    })),
  ];
}
