import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { filterBar, searchBox, suiteIn, suiteMenu, suiteName } from "../lib/filters.js";
import { count, kindOf } from "../lib/format.js";
import { historyHref } from "../lib/links.js";
import { groups, naturally } from "../lib/lists.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { card, footnote, pageHead } from "../lib/widgets.js";

/** The query's limit. */
const mostBenchmarks = 400;

/** @type {Page} The way in to the history of one benchmark. */
export async function benchmarksPage({ query }) {
  const search = query.get("search") ?? "";
  const { rows: suites } = await ask("suites");
  const suite = suiteIn(query, suites);
  const { rows } = await ask("benchmarks", { ...suite, words: search });
  const measured = rows.filter((row) => row.measured);
  const none =
    search || suite
      ? empty("No benchmark matches", "Shorten the filter, or choose all suites.")
      : empty(
          "No history yet",
          "Run a suite on each commit, or bring in the results that you already have.",
          "kfarm run smoke",
          "kfarm import results.json",
        );
  return [
    pageHead("History", "Choose a benchmark to see its figures over commits."),
    filterBar(suiteMenu(suites, suite, "All suites"), searchBox(search, "Name, variant, back end or machine")),
    card(
      count(measured.length, "benchmark"),
      measured.length ? benchmarkTable(measured) : none,
      rows.length === mostBenchmarks && footnote("There are more. Choose a suite, or filter, to find them."),
    ),
  ];
}

/** @param {Rows["benchmarks"][]} benchmarks */
function benchmarkTable(benchmarks) {
  const bySuite = groups(benchmarks, suiteName).map((suite) => suite.sort((a, b) => naturally(a.name, b.name)));
  const firsts = new Set(bySuite.map(([first]) => first));
  return table(
    "Benchmarks",
    bySuite.flat(),
    [
      { head: "Benchmark", cell: (row) => h("a", { href: historyHref(row) }, row.name), kind: "text" },
      { head: "Variants", cell: (row) => kindOf({ variant: row.variants.join(", ") }), kind: "minor" },
      { head: "Data types", cell: (row) => kindOf({ dtype: row.dtypes.join(", ") }), kind: "minor" },
      { head: "Back ends", cell: (row) => row.backends.join(", ") },
      { head: "Machines", cell: (row) => row.machines, kind: "number minor" },
    ],
    (row) => firsts.has(row) && suiteName(row),
  );
}
