// A timeline as a chart.

import { chart, legend } from "../chart/chart.js";
import { amount, figureLabel, ownChange, stepTone, stepWords } from "../lib/figures.js";
import { day, difference, moment, percent, shortCommit } from "../lib/format.js";
import { resultHref } from "../lib/links.js";
import { distinct, extent, groups, median } from "../lib/lists.js";
import { reachable, sharedSecret } from "../lib/shared.js";
import { footnote, muted } from "../lib/widgets.js";
import { axisLabel } from "./history-metrics.js";
import { noiseBand } from "./noise.js";
import { microseconds } from "./timeline.js";

/** @import {Failure, Line, Placed, StepEvent, Timeline} from "./timeline.js" */
/** @import {Metric} from "./history-metrics.js" */

/**
 * Whether a step is one of the metric on show, or of the time that a formula makes that from.
 * @param {StepEvent} event
 * @param {Metric} metric
 */
const moves = ({ step }, { key, ofTime }) =>
  step.figure === key || (Boolean(ofTime) && ["seconds", "cycles"].includes(step.figure));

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
 * @param {{alert?: number, height?: number}} [options] With an alert, only its steps stand out.
 */
export function historyChart(timeline, metric, scale, { alert, height = 400 } = {}) {
  // Neither ratios nor logarithms can show a zero.
  const positive = timeline.lines.every(({ results }) => results.every(({ value }) => value > 0));
  const relative = positive && scale === "relative";
  const traces = timeline.lines
    .map((line) => traceOf(line, timeline, metric, relative))
    .filter(({ points }) => points.length > 0);
  const [lowest, highest] = extent(traces.map(({ points }) => median(points.map(({ y }) => y))));
  const log = positive && (scale === "log" || (!["linear", "zero"].includes(scale) && highest > 8 * lowest));
  const rails = railsOf(timeline.failures);
  /** @param {number} x */
  function commitAt(x) {
    const slot = timeline.slots[x];
    return slot ? `${shortCommit(slot.commit_sha).slice(0, 14) || "no commit"}\n${day(slot.commit_time)}` : "";
  }
  return [
    legend([
      ...timeline.lines.map((line) => ({ ...line, label: [line.label, line.series.chip && muted(` ${line.series.chip}`)] })),
      ...rails,
    ]),
    chart({
      label: `${metric.label} over commits`,
      height,
      x: { format: commitAt, whole: true, space: 104, zoom: zoomCode(timeline.slots) },
      y: relative
        ? { label: `${metric.label} against its first results`, format: difference }
        : { label: axisLabel(metric) + (log ? " (log scale)" : ""), format: metric.tick, log, fromZero: scale === "zero" },
      traces: [...traces, ...rails],
      marks: marksOf(timeline, metric, alert),
    }),
    footnote(
      metric.better && `${metric.label}: ${metric.better} is better. `,
      "The band is the running median ± 2σ of the noise. Solid uprights are steps, shaded over their range of commits, and dashed ones updates of the machine. ",
      "A hollow point was throttled or suspect, and a triangle lies off the scale. ",
      sharedSecret() === null && "Click a point for its samples. ",
      "Drag to zoom, and double-click to go back.",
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
  // A branch is held against its series' main line, or it would start at zero whatever it changed.
  const base = timeline.lines.find(({ series }) => series === line.series) ?? line;
  const unit = relative ? median(base.results.slice(0, 5).map(({ value }) => value)) : 1;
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
    href: reachable(resultHref(result.result_id)),
    hollow: result.doubtful,
  }));
  // Modified trees differ by their edits, which is no noise.
  const noisy = line.results.every(({ value, dirty }) => value > 0 && !dirty);
  const band = noisy ? noiseBand(points, new Set(steps.map(({ result }) => result.x))) : [];
  const { label, color, shape, beside } = line;
  return { label, color, shape, tag: beside, points, band, line: beside ? "dashed" : band.length ? undefined : "solid" };
}

/**
 * Results without a right answer have no value, so they stand along the bottom: one mark for all of a kind at a commit.
 * @param {Failure[]} failures
 */
function railsOf(failures) {
  /** @param {boolean} wrong */
  const pointsOf = (wrong) =>
    groups(
      failures.filter((failure) => failure.wrong === wrong),
      ({ x }) => x,
    ).map((alike) => ({
      x: alike[0].x,
      y: 1,
      href: reachable(resultHref(alike[0].result_id)),
      tip: () => [
        ...alike
          .slice(0, 4)
          .map(({ label, status, reason }) => `${label}: ${status}${reason ? `, ${reason.slice(0, 140)}` : ""}`),
        alike.length > 4 && `and ${alike.length - 4} more`,
        ...commitTip(alike[0]),
      ],
    }));
  /** @type {Trace[]} */
  const rails = [
    { label: "Wrong or failed", color: "var(--bad)", shape: "cross", radius: 4, rail: 8, points: pointsOf(true) },
    { label: "Missing", color: "var(--warning)", shape: "gap", radius: 3.5, rail: 20, points: pointsOf(false) },
  ];
  return rails.filter(({ points }) => points.length > 0);
}

/** @param {HistoryPlace} result */
const commitTip = ({ commit_sha, dirty, subject, author, measured_at }) => [
  subject,
  muted(shortCommit(commit_sha) || "No commit", dirty && " modified", author && ` · ${author}`, ` · ${moment(measured_at)}`),
];

/**
 * Names the ends of a zoom by their commits' places in history and their repeats, which stay as results are added.
 * @param {HistoryPlace[]} slots
 * @returns {ZoomCode}
 */
function zoomCode(slots) {
  const times = slots.map(({ commit_time }) => microseconds(commit_time));
  const places = times.map((time, x) => ({ time, repeat: x - times.indexOf(time) }));
  /** @param {string} end */
  function against(end) {
    const [time = NaN, repeat = 0] = end.split(".").map(Number);
    return places.map((place) => (place.time === time ? place.repeat - repeat : place.time - time));
  }
  return {
    write: ([from, to]) =>
      [Math.max(0, Math.ceil(from)), Math.min(slots.length - 1, Math.floor(to))].map(
        (x) => `${places[x]?.time}.${places[x]?.repeat}`,
      ),
    read([from = "", to = ""]) {
      const first = against(from).findIndex((order) => order >= 0);
      return first < 0 ? [] : [first - 0.6, against(to).findLastIndex((order) => order <= 0) + 0.6];
    },
  };
}

/**
 * Where in commit order the zoom of an address starts, in microseconds. Without one it is NaN.
 * @param {URLSearchParams} query
 */
export const zoomStart = (query) => Number.parseInt(query.get("zoom") ?? "", 10);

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
    ...events.map(({ step }) => [
      `A step: ${stepWords(step)} from here on`,
      step.good_commit && step.bad_commit && `, between ${shortCommit(step.good_commit)} and ${shortCommit(step.bad_commit)}`,
    ]),
    ...commitTip(result),
    result.os && muted(result.os),
    result.doubtful && muted("Throttled or suspect"),
  ];
}

/**
 * One mark for all the steps at a commit, and one for all its updates.
 * @param {Timeline} timeline
 * @param {Metric} metric
 * @param {number} [alert]
 * @returns {Mark[]}
 */
function marksOf({ lines, steps, updates }, metric, alert) {
  /** @param {StepEvent} event */
  const matters = ({ step }) => !alert || step.alert_id === alert;
  /** @param {StepEvent} event */
  const size = ({ step }) => Math.abs(Math.log(1 + step.change_pct / 100));
  const largestFirst = steps.toSorted(
    (a, b) => Number(matters(b)) - Number(matters(a)) || Number(moves(b, metric)) - Number(moves(a, metric)) || size(b) - size(a),
  );
  return [
    ...groups(largestFirst, ({ x }) => x).map(([event]) => ({
      x: event.x - 0.5,
      label: stepSize(event, metric),
      color: `var(--${matters(event) ? stepTone(event.step) : "muted"})`,
      range: matters(event) ? event.range : undefined,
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
