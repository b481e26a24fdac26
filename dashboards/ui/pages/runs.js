import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { filterBar, searchBox } from "../lib/filters.js";
import { live } from "../lib/live.js";
import { refined } from "../lib/navigation.js";
import { empty } from "../lib/states.js";
import { card, pageHead } from "../lib/widgets.js";
import { noRuns, runTable } from "../parts/run-table.js";

const pageSize = 50;

/** @type {Page} */
export async function runsPage({ query }) {
  const [search, before] = [query.get("search") ?? "", query.get("before") ?? ""];

  /** @param {{rows: Rows["runs"][]}} answer One more than a page, to show that there is another. */
  function draw({ rows }) {
    const runs = rows.slice(0, pageSize);
    const paging = [
      before && h("a", { href: refined({ before: "" }) }, "Newest"),
      rows.length > pageSize && h("a", { href: refined({ before: String(runs.at(-1)?.run_id) }) }, "Older"),
    ];
    const none = search || before ? empty("No run matches", "Shorten the filter, or clear it.") : noRuns();
    return card({ title: "Newest first", aside: paging }, runs.length ? runTable(runs) : none);
  }

  return [
    pageHead("Runs", "A run is a suite at a commit on a selection of machines."),
    filterBar(searchBox(search, "Suite, branch, commit, outcome or date")),
    await live({ load: () => ask("runs", { words: search, before, limit: String(pageSize + 1) }), draw, seconds: 5 }),
  ];
}
