import { tunings } from "../lib/api.js";
import { commitLine } from "../lib/commits.js";
import { h } from "../lib/dom.js";
import { suiteName } from "../lib/filters.js";
import { live } from "../lib/live.js";
import { refined } from "../lib/navigation.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { card, pageHead, when } from "../lib/widgets.js";
import { runBadge } from "../parts/run-table.js";

const pageSize = 20;

/** @type {Page} */
export async function tuningsPage({ query }) {
  const before = query.get("before") ?? "";

  /** @param {Tuning[]} found One more than a page, to show that there is another. */
  function draw(found) {
    const rows = found.slice(0, pageSize);
    const paging = [
      before && h("a", { href: refined({ before: "" }) }, "Newest"),
      found.length > pageSize && h("a", { href: refined({ before: String(rows.at(-1)?.tuning_id) }) }, "Older"),
    ];
    const none = empty("No tunings yet", "Give a kernel a list of values to tune, and start one.", "kfarm tune kfarm.yaml");
    return card({ title: "Newest first", aside: paging }, rows.length ? tuningTable(rows) : none);
  }

  return [
    pageHead("Tuning", "A tuning searches for the fastest configuration of each case on each chip."),
    await live({ load: () => tunings(before, pageSize + 1), draw, seconds: 5 }),
  ];
}

/** @param {Tuning[]} rows */
function tuningTable(rows) {
  return table("Tunings", rows, [
    { head: "Tuning", cell: ({ tuning_id }) => h("a", { href: `/tuning/${tuning_id}` }, `#${tuning_id}`) },
    { head: "Outcome", cell: runBadge },
    { head: "Suite", cell: suiteName, kind: "text" },
    { head: "Commit", cell: ({ project, commit }) => commitLine(project, commit) },
    { head: "Tries", cell: ({ tasks }) => tasks.reduce((sum, { tries }) => sum + tries, 0), kind: "number minor" },
    { head: "Winners", cell: ({ winners, tasks }) => `${winners.length} of ${tasks.length}`, kind: "number minor" },
    { head: "Started", cell: ({ created_at }) => when(created_at), kind: "number minor" },
  ]);
}
