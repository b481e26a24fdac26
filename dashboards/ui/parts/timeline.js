// Lays the results of several series out along one row of commits, and finds what happened on the way.

import { distinct, groups } from "../lib/lists.js";
import { seriesColor } from "../lib/theme.js";

/** @typedef {Rows["figure-history"] & Partial<Speeds>} Drawn */
/** @typedef {Drawn & {x: number}} Placed */
/** @typedef {{label: string, color: string, series: Rows["benchmark-series"], results: Placed[]}} Line */
/** @typedef {{line: Line, result: Placed, step: Rows["history-steps"]}} StepEvent */
/** @typedef {{line: Line, result: Placed, kind: string, from: string, to: string}} Update */
/** @typedef {ReturnType<typeof timeline>} Timeline */

/**
 * @param {Rows["benchmark-series"][]} shown
 * @param {Drawn[]} rows In commit order.
 * @param {Rows["history-steps"][]} allSteps
 */
export function timeline(shown, rows, allSteps) {
  const { slots, placed } = placeOnCommits(rows);
  const labels = labelsOf(shown);
  /** @type {Line[]} */
  const lines = shown
    .map((series, i) => ({
      label: labels[i] ?? "",
      color: seriesColor(i),
      series,
      results: placed.filter((row) => row.series_id === series.series_id),
    }))
    .filter(({ results }) => results.length > 0);
  const stepsAt = Map.groupBy(allSteps, (step) => step.result_id);
  /** @type {StepEvent[]} */
  const steps = lines.flatMap((line) =>
    line.results.flatMap((result) => (stepsAt.get(result.result_id) ?? []).map((step) => ({ line, result, step }))),
  );
  return {
    slots,
    lines,
    steps,
    updates: lines.flatMap((line) => [
      ...updatesOf(line, "OS", "os"),
      ...updatesOf(line, "Driver", "driver"),
      ...updatesOf(line, "Toolchain", "toolchain"),
      ...updatesOf(line, "Version", "version"),
    ]),
  };
}

/**
 * Gives each commit a place, and a further one for each time that a series measured it again.
 * @param {Drawn[]} rows
 */
function placeOnCommits(rows) {
  /** @type {Drawn[]} */
  const slots = [];
  /** @type {Placed[]} */
  const placed = [];
  for (const atCommit of groups(rows, (row) => [row.commit_time, row.commit_sha])) {
    const first = slots.length;
    for (const repeats of groups(atCommit, (row) => row.series_id)) {
      for (const [n, row] of repeats.entries()) {
        slots[first + n] ??= row;
        placed.push({ ...row, x: first + n });
      }
    }
  }
  return { slots, placed };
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
