// Lays the results of several series and branches out along one row of commits, and finds what happened on the way.

import { distinct, groups } from "../lib/lists.js";
import { paletteSize, seriesColor } from "../lib/theme.js";

/** @typedef {Rows["figure-history"] & Partial<Speeds>} Drawn */
/** @typedef {Drawn & {x: number}} Placed */
/** @typedef {Rows["history-failures"] & {x: number, label: string, wrong: boolean}} Failure */
/** @typedef {{branch: Words, mainline: boolean, dirty: boolean}} OnBranch */
/**
 * One series on one branch.
 * @typedef {object} Line
 * @property {string} label
 * @property {string} beside The branch's name, unless it is the main line or the only one.
 * @property {string} color
 * @property {Shape} shape
 * @property {Rows["benchmark-series"]} series
 * @property {Placed[]} results
 */
/**
 * @typedef {object} StepEvent
 * @property {Line} line
 * @property {Rows["history-steps"]} step
 * @property {number} x The place of its alert's commit.
 * @property {Placed} result The line's first from there on.
 * @property {[number, number]} range The places of the last good result and the first bad one.
 */
/** @typedef {{line: Line, result: Placed, kind: string, from: string, to: string}} Update */
/** @typedef {ReturnType<typeof timeline>} Timeline */

/** @type {Shape[]} Each takes over when the colours have run out. */
const shapes = ["circle", "diamond", "square"];
export const mostSeries = paletteSize * shapes.length;

/**
 * Names the line that a result belongs to. A modified tree is other code than its branch's.
 * @param {OnBranch} result
 */
export const branchLabel = ({ branch, mainline, dirty }) =>
  mainline ? "main line" : (branch ?? "no branch") + (dirty ? ", modified" : "");

/**
 * A time in microseconds, by which the places of commits can differ.
 * @param {string} time
 */
export const microseconds = (time) =>
  Date.parse(time) * 1000 + Number((time.match(/\.\d{3}(\d{1,3})/)?.[1] ?? "").padEnd(3, "0"));

/** @param {OnBranch} result */
const branchKey = ({ branch, mainline, dirty }) => (mainline ? "" : JSON.stringify([branch, dirty]));

/** @param {HistoryPlace} result */
const lineKey = (result) => `${result.series_id} ${branchKey(result)}`;

/**
 * @param {Rows["benchmark-series"][]} shown
 * @param {Drawn[]} rows In commit order.
 * @param {Rows["history-failures"][]} failed
 * @param {Rows["history-steps"][]} allSteps
 */
export function timeline(shown, rows, failed, allSteps) {
  const unanswered = stillUnanswered(failed, rows);
  const { slots, placeOf } = placeOnCommits([...rows, ...unanswered]);
  // The main line comes first, so that its colours stay when a branch is added.
  const branches = groups([...rows, ...unanswered], branchKey)
    .map(([first]) => first)
    .sort((a, b) => Number(b.mainline) - Number(a.mainline));
  const labels = labelsOf(shown);
  /** @param {HistoryPlace} result */
  function labelOf(result) {
    const label = labels[shown.findIndex(({ series_id }) => series_id === result.series_id)] ?? "";
    const saysNothing = branches.length === 1 && (result.mainline || (!result.branch && !result.dirty));
    return saysNothing ? label : `${label} · ${branchLabel(result)}`;
  }
  const byLine = Map.groupBy(rows, lineKey);
  /** @type {Line[]} */
  const lines = branches
    .flatMap((branch) => shown.map((series) => ({ series, key: { ...branch, series_id: series.series_id } })))
    .filter(({ key }) => byLine.has(lineKey(key)))
    .map(({ series, key }, i) => ({
      label: labelOf(key),
      beside: branches.length > 1 && !key.mainline ? branchLabel(key) : "",
      color: seriesColor(i),
      shape: shapes[Math.floor(i / paletteSize) % shapes.length] ?? "circle",
      series,
      results: (byLine.get(lineKey(key)) ?? []).map((row) => ({ ...row, x: placeOf(row) })),
    }));
  const stepsAt = Map.groupBy(allSteps, (step) => step.result_id);
  return {
    slots,
    lines,
    /** @type {Failure[]} */
    failures: unanswered.map((row) => ({ ...row, x: placeOf(row), label: labelOf(row), wrong: isWrong(row) })),
    steps: lines.flatMap((line) =>
      line.results.flatMap((own) => (stepsAt.get(own.result_id) ?? []).map((step) => placeStep(step, own, line, slots))),
    ),
    updates: lines.flatMap((line) => [
      ...updatesOf(line, "OS", "os"),
      ...updatesOf(line, "Driver", "driver"),
      ...updatesOf(line, "Toolchain", "toolchain"),
      ...updatesOf(line, "Version", "version"),
    ]),
  };
}

/** @param {Rows["history-failures"]} failure */
const isWrong = ({ status }) => ["incorrect", "crashed", "timeout"].includes(status);

/**
 * A result is not missing if its commit was measured after all, nor does a command's failure count for a row that it still printed.
 * @param {Rows["history-failures"][]} failed
 * @param {Drawn[]} rows
 */
function stillUnanswered(failed, rows) {
  /** @param {HistoryPlace} result */
  const atCommit = (result) => `${lineKey(result)} ${result.commit_time}`;
  const ownWrong = new Set(failed.filter((row) => row.own && isWrong(row)));
  const answered = new Set([...rows, ...ownWrong].map(atCommit));
  return failed.filter((row) => ownWrong.has(row) || !answered.has(atCommit(row)));
}

/**
 * Gives each commit a place, and a further one for each time that a line measured it again.
 * @param {HistoryPlace[]} rows
 */
function placeOnCommits(rows) {
  const ordered = rows
    .map((row) => ({ row, commit: microseconds(row.commit_time), measured: microseconds(row.measured_at) }))
    .sort((a, b) => a.commit - b.commit || a.measured - b.measured)
    .map(({ row }) => row);
  /** @type {HistoryPlace[]} */
  const slots = [];
  /** @type {Map<HistoryPlace, number>} */
  const places = new Map();
  for (const atCommit of groups(ordered, (row) => [row.commit_time, row.commit_sha])) {
    const first = slots.length;
    for (const repeats of groups(atCommit, lineKey)) {
      for (const [n, row] of repeats.entries()) {
        slots[first + n] ??= row;
        places.set(row, first + n);
      }
    }
  }
  return { slots, placeOf: (/** @type {HistoryPlace} */ row) => places.get(row) ?? 0 };
}

/**
 * Puts a step at its alert's commit. Noise, or a commit that the series skipped, can put its own likeliest result elsewhere.
 * @param {Rows["history-steps"]} step
 * @param {Placed} own
 * @param {Line} line
 * @param {HistoryPlace[]} slots
 * @returns {StepEvent}
 */
function placeStep(step, own, line, slots) {
  const alerted = microseconds(step.commit_time);
  const slot =
    microseconds(own.commit_time) === alerted ? -1 : slots.findIndex(({ commit_time }) => microseconds(commit_time) >= alerted);
  const x = slot < 0 ? own.x : slot;
  /** @param {number} id */
  const placeOf = (id) => line.results.find(({ result_id }) => result_id === id)?.x;
  return {
    line,
    step,
    x,
    result: line.results.find((result) => result.x >= x) ?? own,
    range: [placeOf(step.good_result_id) ?? -1, placeOf(step.bad_result_id) ?? slots.length],
  };
}

/**
 * Names each series by its machine, and by whatever else tells them apart.
 * @param {Rows["benchmark-series"][]} shown
 */
function labelsOf(shown) {
  const keys = /** @type {const} */ (["backend", "variant", "dtype"]).filter(
    (key) => distinct(shown.map((series) => series[key])).length > 1,
  );
  const labels = shown.map((series) =>
    [series.machine, ...keys.map((key) => series[key]), series.settings].filter(Boolean).join(" "),
  );
  // Editing a case starts a new series under the same name.
  return labels.map((label, i) =>
    labels.indexOf(label) < i ? `${label} (earlier definition ${i - labels.indexOf(label)})` : label,
  );
}

/**
 * @param {Line} line
 * @param {Update["kind"]} kind
 * @param {"os" | "driver" | "toolchain" | "version"} key
 * @returns {Update[]}
 */
function updatesOf(line, kind, key) {
  const stated = line.results.filter((result) => result[key]);
  // An old commit that was measured late is a lone result on a newer version, not two updates.
  const known = stated.filter((result, i) => {
    const [before, after] = [stated[i - 1]?.[key], stated[i + 1]?.[key]];
    return !before || before !== after || before === result[key];
  });
  return known.flatMap((result, i) => {
    const [from, to] = [known[i - 1]?.[key], result[key]];
    return from && to && from !== to ? [{ line, result, kind, from, to }] : [];
  });
}
