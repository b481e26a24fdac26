// A benchmark's history, loaded from nothing but the parameters of its address.

import { ask } from "../lib/api.js";
import { suiteIn } from "../lib/filters.js";
import { count, day } from "../lib/format.js";
import { distinct } from "../lib/lists.js";
import { empty } from "../lib/states.js";
import { footnote } from "../lib/widgets.js";
import { historyChart, zoomStart } from "./history-chart.js";
import { metricsOf } from "./history-metrics.js";
import { select } from "./history-selection.js";
import { microseconds, timeline } from "./timeline.js";

/** @import {Selection} from "./history-selection.js" */
/** @typedef {Awaited<ReturnType<typeof loadHistory>>} HistoryView */

/** What the series of a chart share, on the main line and beside it. */
const mostPoints = 4000;
/** How many branches "all" draws. */
const mostBranches = 8;

/** @param {URLSearchParams} query */
export async function loadHistory(query) {
  const suite = suiteIn(query, query.has("project") ? [] : (await ask("suites")).rows) ?? { project: "", suite: "" };
  const benchmark = { ...suite, name: query.get("name") ?? "" };
  const limit = query.get("limit") ?? "250";
  const around = query.get("around");
  const [{ rows: every }, after] = await Promise.all([
    ask("benchmark-series", benchmark),
    around ? ask("history-after", { ...benchmark, result: around, limit }).then(({ rows }) => rows) : [],
  ]);
  const selection = select(query, every, after[0]?.series_id);
  const room = Math.floor(mostPoints / Math.max(1, selection.shown.length * selection.halves.length));
  const each = Math.min(Number(limit), room);

  // The result that is asked for stands in the middle, unless the main line ends sooner.
  let until = after[Math.floor(each / 2)] ?? (after[0]?.mainline ? undefined : after.at(-1));
  let found = await loadResults(query, selection, each, until);
  const oldBranch = !until && found.rows.findLast(({ branch }) => branch !== null && selection.branches.includes(branch));
  if (oldBranch && microseconds(oldBranch.commit_time) < found.mainFrom) {
    // The main line has moved on so far that none of it would stand beside the branch.
    until = oldBranch;
    found = await loadResults(query, selection, each, until);
  } else if (zoomStart(query) < found.from && each < room) {
    // Newer results have come since the zoom was bookmarked.
    found = await loadResults(query, selection, room, until);
  }

  const newestFirst = distinct(
    [...found.failures, ...found.rows, ...after.slice(0, 1)]
      .filter(({ mainline }) => !mainline)
      .map(({ branch }) => branch)
      .reverse(),
  );
  const undrawn = selection.allBranches ? newestFirst.slice(mostBranches) : [];
  /** @param {HistoryPlace} row */
  const isDrawn = (row) => row.mainline || !undrawn.includes(row.branch);
  const events = timeline(selection.shown, found.rows.filter(isDrawn), found.failures.filter(isDrawn), found.steps);
  const notes = [
    ...selection.notes,
    ...absences(selection, events, found.metric?.label ?? "figure"),
    undrawn.length > 0 &&
      `These are the ${mostBranches} latest branches. Choose a branch to see any other, such as ${undrawn[0] ?? "results without one"}.`,
    room < Number(limit) &&
      found.from > -Infinity &&
      `There is room for ${count(room, "result")} of each series. Tick fewer machines to see further back.`,
  ].filter(Boolean);
  const { available, metric, answer } = found;
  return { benchmark, every, selection, limit, until, available, metric, answer, events, notes, scale: query.get("scale") ?? "" };
}

/**
 * The chart, with what it leaves out.
 * @param {HistoryView} view
 * @param {{alert?: number, height?: number}} [options]
 */
export function historyFigure({ events, metric, scale, notes, until }, options) {
  const advice = "Choose all branches, or another figure, variant or machine.";
  return [
    metric && events.slots.length > 0
      ? historyChart(events, metric, scale, options)
      : empty("No figures with these filters", advice),
    until && footnote(`Commits after ${day(until.commit_time)} are out of view.`),
    notes.map((note) => footnote(note)),
  ];
}

/**
 * @param {URLSearchParams} query
 * @param {Selection} selection
 * @param {number} limit For each series, on the main line and again beside it.
 * @param {{result_id: number}} [until]
 */
async function loadResults(query, selection, limit, until) {
  const series = selection.shown.map(({ series_id }) => series_id).join();
  const window = {
    series,
    mainline: selection.halves.join(),
    branches: selection.branches.join("\n"),
    until: String(until?.result_id ?? ""),
    limit: String(limit),
  };
  const named = query.get("metric");
  const [timed, failures, steps, figures] = await Promise.all([
    // A result that was only checked has an error too.
    ask(named === "max_error" ? "history-checks" : "history", window),
    ask("history-failures", window),
    ask("history-steps", { series }),
    ask("series-figures", { series }),
  ]);
  const speeds = timed.rows.length > 0 ? timed : await ask("history-checks", window);
  let available = metricsOf(figures.rows, speeds.rows);
  if (named && !available.some(({ key }) => key === named)) {
    const old = await ask("series-figures", { series, figure: named });
    available = metricsOf([...figures.rows, ...old.rows], speeds.rows);
  }
  // Another figure in place of the one that was asked for would be misread.
  const metric = named ? available.find(({ key }) => key === named) : available[0];
  const other = metric && !metric.read && (await ask("figure-history", { ...window, figure: metric.key, unit: metric.unit }));
  const rows = other
    ? other.rows
    : speeds.rows.flatMap((row) => {
        const value = metric?.read?.(row);
        return typeof value === "number" ? [{ ...row, value }] : [];
      });

  /** Where the limit has cut the main line or the branches off, if it has. @param {boolean} mainline */
  function cutOff(mainline) {
    const half = /** @type {HistoryPlace[]} */ ((other || speeds).rows).filter((row) => row.mainline === mainline);
    const full = [...Map.groupBy(half, ({ series_id }) => series_id).values()].some(({ length }) => length === limit);
    return full && half[0] ? microseconds(half[0].commit_time) : -Infinity;
  }
  const [mainFrom, besideFrom] = [cutOff(true), cutOff(false)];
  // Branches that ended before the main line's stretch would only push it aside.
  const oldest = selection.allBranches && !until ? mainFrom : -Infinity;
  return {
    available,
    metric,
    answer: other || speeds,
    rows: rows.filter((row) => microseconds(row.commit_time) >= oldest),
    failures: failures.rows.filter(
      (row) => microseconds(row.commit_time) >= (row.mainline ? mainFrom : Math.max(oldest, besideFrom)),
    ),
    steps: steps.rows,
    mainFrom,
    from: Math.max(mainFrom, besideFrom),
  };
}

/**
 * Names the machines and branches that were asked for, and have nothing to draw.
 * @param {Selection} selection
 * @param {ReturnType<typeof timeline>} events
 * @param {string} figure
 */
function absences({ shown, branches }, { lines, failures }, figure) {
  const drawn = [...lines.flatMap(({ results }) => results), ...failures];
  const [machines, present] = [new Set(drawn.map(({ machine }) => machine)), new Set(drawn.map(({ branch }) => branch))];
  const absent = [
    ...distinct(shown.map(({ machine }) => machine)).filter((machine) => !machines.has(machine)),
    ...branches.filter((branch) => !present.has(branch)).map((branch) => `the branch ${branch}`),
  ];
  return absent.length > 0 && drawn.length > 0 ? [`There is no ${figure} to draw here for ${absent.join(", ")}.`] : [];
}
