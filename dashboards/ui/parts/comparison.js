// A run's head against its base, with the interval of each ratio drawn to one scale.

import { commitHash } from "../lib/commits.js";
import { h } from "../lib/dom.js";
import { amount, figureLabel } from "../lib/figures.js";
import { kindOf, share } from "../lib/format.js";
import { machineLink } from "../lib/links.js";
import { groups } from "../lib/lists.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { badge, card, footnote, muted, sqlButton, toneOf } from "../lib/widgets.js";
import { intervalPlot, ownDifferences, reachOf } from "./interval.js";

/** @typedef {Rows["run-comparisons"]} Comparison */

/** The query's limit. */
const mostComparisons = 1000;

/**
 * @param {Run} run
 * @param {{rows: Comparison[], sql: string}} answer
 * @param {string} search
 */
export function comparisonCard(run, answer, search) {
  const { rows } = answer;
  const base =
    run.gate === "self-test"
      ? "itself"
      : [run.gate === "history" && "the history up to ", commitHash(run.project, run.base_commit) ?? "the base"];
  const counts = groups(rows, ({ change }) => change).map((alike) =>
    badge(`${alike.length} ${alike[0].change}`, toneOf(alike[0].change)),
  );
  const heading = { title: [headLabel(run), " against ", base, " ", counts], aside: sqlButton(answer) };
  if (rows.length === 0) {
    if (search) return card(heading, footnote("No comparison matches the filter."));
    const advice = run.finished_at
      ? "See below why the jobs gave no figures."
      : "Each benchmark appears once it has had enough rounds.";
    return card(heading, empty("Nothing has been compared", advice));
  }
  return card(
    heading,
    h("div", { class: "tall" }, comparisonTable(rows)),
    footnote(
      "The dot is the change and the line its confidence interval; right is worse. The shaded zone is too small a change to count.",
    ),
    rows.length === mostComparisons &&
      footnote(`These are the first ${mostComparisons}, largest slowdowns first. Filter to find others.`),
  );
}

/** @param {Run} run */
function headLabel({ project, commit, dirty, base_commit }) {
  if (!dirty) return commitHash(project, commit) ?? "The head";
  return ["Uncommitted changes", commit && commit !== base_commit && [" to ", commitHash(project, commit)]];
}

/** @param {Comparison[]} rows */
function comparisonTable(rows) {
  const reach = reachOf(rows);
  const timesOnly = rows.every(({ figure }) => figure === null || figure === "seconds");
  return table("Comparisons", rows, [
    {
      head: "Benchmark",
      cell: (row) => [
        row.name,
        muted(` ${kindOf(row)}`),
        [row.reason, ...(row.explanation ?? [])].map((line) => line && h("p", { class: "muted" }, line)),
      ],
      kind: "text name",
    },
    { head: "Figure", cell: (row) => !timesOnly && row.figure && figureLabel(row.figure), kind: "text minor" },
    { head: "Change", cell: (row) => badge(row.change) },
    { head: timesOnly ? "Time" : "By", cell: (row) => ownDifferences(row, row.ratio), kind: "number" },
    { head: "Interval", cell: (row) => intervalPlot(row, reach), kind: "grow below" },
    { head: "From, to", cell: (row) => ownDifferences(row, row.ratio_low, row.ratio_high), kind: "number minor" },
    { head: "Base", cell: (row) => amount(row.base_value, row.unit), kind: "number minor" },
    { head: "Head", cell: (row) => amount(row.head_value, row.unit), kind: "number minor" },
    { head: "Rounds", cell: (row) => row.rounds || null, kind: "number minor" },
    { head: "Could see", cell: (row) => share(row.detectable), kind: "number minor" },
    { head: "Machine", cell: (row) => [machineLink(row.machine), muted(` ${row.backend}`)], kind: "minor" },
  ]);
}
