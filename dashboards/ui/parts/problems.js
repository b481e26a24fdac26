// What went wrong in a run: a row for each cause, since one lost machine fails all its jobs alike.

import { count, kindOf } from "../lib/format.js";
import { machineLink, resultLink } from "../lib/links.js";
import { distinct, groups } from "../lib/lists.js";
import { table } from "../lib/table.js";
import { badge, card, command, footnote, muted } from "../lib/widgets.js";
import { statusOf } from "./job-grid.js";

const gravestFirst = ["incorrect", "crashed", "timeout", "regressed", "lost"];
const mostCauses = 12;

/** @param {Rows["run-grid"][]} cells */
export function problemsCard(cells) {
  const failed = gravestFirst.flatMap((status) => cells.filter((cell) => statusOf(cell) === status));
  const causes = groups(failed, (cell) => [statusOf(cell), cell.reason]);
  if (causes.length === 0) return null;
  return card(
    "What went wrong",
    table("Failed jobs", causes.slice(0, mostCauses), [
      { head: "Status", cell: ([first]) => badge(statusOf(first)) },
      { head: "Benchmark", cell: benchmarks, kind: "text" },
      { head: "Machine", cell: machines, kind: "minor" },
      { head: "Why", cell: ([first]) => [first.reason, first.reproduce && command(first.reproduce)], kind: "text grow below" },
    ]),
    causes.length > mostCauses && footnote(`There are ${causes.length - mostCauses} more causes. The grid below leads to each.`),
  );
}

/** @param {[Rows["run-grid"], ...Rows["run-grid"][]]} alike */
function benchmarks([first, ...others]) {
  const more = others.length > 0 && `, and ${count(others.length, "other job")}`;
  return [resultLink({ result_id: first.result_id ?? 0 }, first.name), muted(` ${kindOf(first)} ${first.backend}`, more)];
}

/** @param {[Rows["run-grid"], ...Rows["run-grid"][]]} alike */
function machines(alike) {
  const others = distinct(alike.map(({ machine }) => machine)).length - 1;
  return [machineLink(alike[0].machine), others > 0 && muted(` and ${count(others, "other")}`)];
}
