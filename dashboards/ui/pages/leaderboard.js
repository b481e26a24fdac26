import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amount } from "../lib/figures.js";
import { filterBar, searchBox, suiteIn, suiteMenu, suiteName } from "../lib/filters.js";
import { figure, kindOf, percent } from "../lib/format.js";
import { historyHref, machineLink, resultLink } from "../lib/links.js";
import { distinct, groups, naturally } from "../lib/lists.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { seriesColor } from "../lib/theme.js";
import { badge, bar, card, footnote, muted, pageHead, sqlButton } from "../lib/widgets.js";
import { provenance, provenanceOfAll } from "../parts/provenance.js";

/** @typedef {Rows["leaderboard"]} Entry */

/** The query's limit. */
const mostEntries = 1000;

/** @type {Page} */
export async function leaderboardPage({ query }) {
  const subtitle =
    "The fastest variant and machine of each chip and back end, at the latest commit of the main line that it measured.";
  const { rows: suites } = await ask("suites");
  const suite = suiteIn(query, suites) ?? suites[0];
  if (!suite) {
    const advice = "Measure the ceilings of each device, then run a suite on all of them.";
    return [
      pageHead("Leaderboard", subtitle),
      card("Ranking", empty("Nothing to rank yet", advice, "kfarm run ceilings", "kfarm run training")),
    ];
  }
  const search = query.get("search") ?? "";
  const answer = await ask("leaderboard", { project: suite.project, suite: suite.suite, words: search });
  const { rows } = answer;
  return [
    pageHead("Leaderboard", subtitle, sqlButton(answer)),
    filterBar(suiteMenu(suites, suite), searchBox(search, "Benchmark or data type")),
    card(
      suiteName(suite),
      rows.length
        ? [footnote(provenanceOfAll(rows), !rows.some(({ mainline }) => mainline) && " None is of the main line."), ranking(rows)]
        : empty(
            "No result ranks",
            "Clear the filter, or choose another suite. A kernel that is wrong now has no place, nor has a throttled, suspect, retired or branch result.",
          ),
      rows.some(({ behind }) => behind) &&
        footnote("An older row has no trusted result at the suite's latest commit. It leaves once it is 30 days behind."),
      rows.some((row) => row.flops && !row.pct_of_peak) &&
        footnote("A device has a percent of peak once ", h("code", {}, "kfarm run ceilings"), " has measured it."),
      rows.length === mostEntries && footnote("There are more. Filter to find them."),
    ),
  ];
}

/** @param {Entry[]} entries */
function ranking(entries) {
  const backends = distinct(entries.map(({ backend }) => backend)).sort();
  const rankings = groups(entries, ({ name, dtype }) => [name, dtype]).sort(([a], [b]) => naturally(a.name, b.name));
  const rows = rankings.flatMap((rivals) => rivals.map((entry) => ({ ...entry, leader: rivals[0], first: entry === rivals[0] })));
  // With one device there is nothing to rank, and a row for each benchmark reads better.
  const ranked = rows.length > rankings.length;
  const timesOnly = rows.every((row) => row.figure === "seconds");
  return table(
    "Leaderboard",
    rows,
    [
      { head: "Benchmark", cell: (row) => !ranked && benchmarkLink(row), kind: "text" },
      { head: "#", cell: (row) => ranked && row.rank, kind: "number" },
      { head: "Chip", cell: (row) => [row.chip, muted(` ${row.backend} ${row.settings ?? ""}`.trimEnd())], kind: "text" },
      {
        head: "Against the leader",
        cell: (row) => ranked && bar(speedShare(row, row.leader), seriesColor(backends.indexOf(row.backend))),
        kind: "grow minor",
      },
      { head: "TFLOP/s", cell: (row) => row.tflops !== null && h("strong", {}, figure(row.tflops)), kind: "number" },
      { head: "Of peak", cell: (row) => percent(row.pct_of_peak), kind: "number" },
      { head: "GB/s", cell: (row) => figure(row.gbps), kind: "number minor" },
      { head: timesOnly ? "Time" : "Result", cell: (row) => resultLink(row, amount(row.value, row.unit)), kind: "number" },
      { head: "Variant", cell: ({ variant }) => kindOf({ variant }), kind: "minor" },
      { head: "Machine", cell: (row) => machineLink(row.machine), kind: "minor" },
      { head: "Commit", cell: (row) => [provenance(row), row.behind && [" ", badge("older", "warning")]], kind: "minor" },
    ],
    (row) => ranked && row.first && benchmarkLink(row),
  );
}

/** @param {Entry} entry */
function benchmarkLink(entry) {
  const { name, variant, dtype } = entry;
  return [h("a", { href: historyHref(entry, { variant, dtype, backend: "*" }) }, name), muted(" ", kindOf({ dtype }))];
}

/**
 * By the figure that the view ranks on.
 * @param {Entry} entry
 * @param {Entry} leader
 */
function speedShare(entry, leader) {
  if (entry.tflops && leader.tflops) return entry.tflops / leader.tflops;
  if (entry.gbps && leader.gbps) return entry.gbps / leader.gbps;
  if (entry.seconds && leader.seconds) return leader.seconds / entry.seconds;
  if (entry.figure !== leader.figure || entry.unit !== leader.unit) return 0;
  if (entry.value === leader.value) return 1;
  return Math.max(0, entry.better === "higher" ? entry.value / leader.value : leader.value / entry.value);
}
