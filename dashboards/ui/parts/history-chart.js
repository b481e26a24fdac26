// A timeline as a chart.

import { chart, legend } from "../chart/chart.js";
import {
  day,
  difference,
  duration,
  figure,
  moment,
  percent,
  plain,
  plainDuration,
  shortCommit,
  timeChange,
} from "../lib/format.js";
import { resultHref } from "../lib/links.js";
import { extent, groups, median } from "../lib/lists.js";
import { footnote, muted } from "../lib/widgets.js";
import { noiseBand } from "./noise.js";

/** @import {Line, Placed, StepEvent, Timeline} from "./timeline.js" */
/** @typedef {{key: "tflops" | "gbps" | "pct_of_peak" | "seconds", label: string, tick: Axis["format"]}} Metric */

/** @type {Metric[]} The first that a series has is its default. */
export const metrics = [
  { key: "tflops", label: "TFLOP/s", tick: plain },
  { key: "seconds", label: "Time", tick: plainDuration },
  { key: "gbps", label: "GB/s", tick: plain },
  { key: "pct_of_peak", label: "Percent of peak", tick: (x) => `${plain(x)}%` },
];

/**
 * What a step did to the figure on show. A rate falls as the time rises.
 * @param {StepEvent} event
 * @param {Metric} metric
 */
export function stepSize({ step }, metric) {
  const ratio = step.after_seconds / step.before_seconds;
  return difference(metric.key === "seconds" ? ratio : 1 / ratio);
}

/**
 * @param {Timeline} timeline
 * @param {Metric} metric
 * @param {string} scale linear, zero, log, relative, or anything else to choose by the data.
 */
export function historyChart(timeline, metric, scale) {
  const relative = scale === "relative";
  const traces = timeline.lines
    .map((line) => traceOf(line, timeline, metric, relative))
    .filter(({ points }) => points.length > 0);
  const [lowest, highest] = extent(traces.map(({ points }) => median(points.map(({ y }) => y))));
  const log = scale === "log" || (!["linear", "zero"].includes(scale) && highest > 8 * lowest);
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
        : { label: metric.label + (log ? " (log scale)" : ""), format: metric.tick, log, fromZero: scale === "zero" },
      traces,
      marks: marksOf(timeline, metric),
    }),
    footnote(
      "The band is the running median ± 2σ of the noise. Solid uprights are steps, and dashed ones OS or driver changes. ",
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
  const unit = relative ? median(line.results.flatMap((result) => result[metric.key] ?? []).slice(0, 5)) : 1;
  const steps = timeline.steps.filter((event) => event.line === line);
  const points = line.results.flatMap((result) => {
    const y = result[metric.key];
    const tip = () =>
      tipOf(
        result,
        steps.find((event) => event.result === result),
      );
    return y ? [{ x: result.x, y: y / unit, tip, href: resultHref(result.result_id), hollow: result.doubtful }] : [];
  });
  const band = noiseBand(points, new Set(steps.map(({ result }) => result.x)));
  return { label: line.label, color: line.color, points, band, line: band.length ? undefined : "solid" };
}

/**
 * @param {Placed} result
 * @param {StepEvent | undefined} event
 */
function tipOf(result, event) {
  const figures = [
    result.tflops !== null && `${figure(result.tflops)} TFLOP/s`,
    duration(result.seconds),
    result.pct_of_peak !== null && `${percent(result.pct_of_peak)} of peak`,
  ];
  return [
    figures.filter(Boolean).join(" · "),
    event && `A step: ${timeChange(event.step.after_seconds / event.step.before_seconds)} from here on`,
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
  const size = ({ step }) => Math.abs(Math.log(step.after_seconds / step.before_seconds));
  const largestFirst = steps.toSorted((a, b) => size(b) - size(a));
  return [
    ...groups(largestFirst, ({ result }) => result.x).map(([event]) => ({
      x: event.result.x - 0.5,
      label: stepSize(event, metric),
      color: event.step.after_seconds > event.step.before_seconds ? "var(--bad)" : "var(--good)",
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
