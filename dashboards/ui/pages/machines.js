import { ask } from "../lib/api.js";
import { filterBar, searchBox } from "../lib/filters.js";
import { count, difference } from "../lib/format.js";
import { machineLink } from "../lib/links.js";
import { live } from "../lib/live.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { badge, card, pageHead, sqlButton, when } from "../lib/widgets.js";

export function noMachines() {
  const advice = "Make an enrolment token, then start a worker with it on each machine.";
  return empty(
    "No machines yet",
    advice,
    "kfarm token create --role enroll",
    `kfarm worker --server ${location.origin} --token TOKEN`,
  );
}

/** @type {Page} */
export async function machinesPage({ query }) {
  const search = query.get("search") ?? "";
  return [
    pageHead("Machines", "The fleet as it is now. Those that are not in service come first."),
    filterBar(searchBox(search, "Name, state, chip or back end")),
    await live({ load: () => ask("fleet", { words: search }), draw: (answer) => draw(answer, search), seconds: 5 }),
  ];
}

/**
 * @param {{rows: Rows["fleet"][], sql: string}} answer
 * @param {string} search
 */
function draw(answer, search) {
  const none = search ? empty("No machine matches", "Shorten the filter, or clear it.") : noMachines();
  const list = table("Machines", answer.rows, [
    { head: "Machine", cell: (row) => machineLink(row.machine) },
    { head: "State", cell: (row) => badge(row.state) },
    { head: "Why", cell: (row) => row.reason, kind: "text below" },
    { head: "Chip", cell: (row) => row.chip, kind: "text" },
    { head: "Back ends", cell: (row) => row.backends.join(", "), kind: "minor" },
    { head: "Canary's time", cell: (row) => difference(row.canary_ratio), kind: "number minor" },
    { head: "Failed, 7 days", cell: (row) => row.failed_7d, kind: "number minor" },
    { head: "Lost", cell: (row) => row.lost_7d, kind: "number minor" },
    { head: "Version", cell: (row) => row.version, kind: "minor" },
    { head: "Heard", cell: (row) => when(row.last_seen), kind: "number minor" },
  ]);
  return card({ title: count(answer.rows.length, "machine"), aside: sqlButton(answer) }, answer.rows.length ? list : none);
}
