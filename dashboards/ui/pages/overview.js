import { ask, schedules } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { machineLink } from "../lib/links.js";
import { distinct } from "../lib/lists.js";
import { live } from "../lib/live.js";
import { empty } from "../lib/states.js";
import { badge, card, footnote, muted, notice, pageHead, tiles, when } from "../lib/widgets.js";
import { alertList } from "../parts/alert-summary.js";
import { noRuns, runTable } from "../parts/run-table.js";
import { noMachines } from "./machines.js";

const runsCounted = 50;
const runsShown = 10;
const machinesShown = 12;

/** @type {Page} */
export async function overviewPage() {
  return [pageHead("Overview", "What the farm is doing, and what needs a look."), await live({ load, draw, seconds: 5 })];
}

async function load() {
  const [runs, open, alerts, fleet, scheduled] = await Promise.all([
    ask("runs", { limit: String(runsCounted) }),
    ask("open-runs"),
    ask("alerts", { state: "open", limit: "3" }),
    ask("fleet"),
    schedules(),
  ]);
  return {
    runs: runs.rows,
    open: open.rows,
    alerts: alerts.rows,
    fleet: fleet.rows.filter(({ state }) => state !== "retired"),
    scheduled,
  };
}

/** @param {Awaited<ReturnType<typeof load>>} data */
function draw(data) {
  const { runs, open, alerts, fleet } = data;
  // Those in progress come first, however old they are.
  const listed = [
    ...open,
    ...runs.filter(({ run_id, finished_at }) => finished_at && !open.some((run) => run.run_id === run_id)).slice(0, runsShown),
  ];
  const unlisted = (open[0]?.total ?? 0) - open.length;
  /** @param {string} href */
  const all = (href) => h("a", { href }, `All ${href.slice(1)}`);
  const noAlerts = empty(
    "No open alerts",
    "An alert opens when a benchmark's time takes a lasting step. Run a suite on each commit to build the history.",
  );
  return [
    data.scheduled.map(overdueNotice),
    summary(data),
    card({ title: "Open alerts", aside: all("/alerts") }, alerts.length ? alertList(alerts) : noAlerts),
    h(
      "div",
      { class: "columns wide-left" },
      card(
        { title: "Recent runs", aside: all("/runs") },
        listed.length ? runTable(listed) : noRuns(),
        unlisted > 0 && footnote(`${count(unlisted, "more run")} in progress did not fit here.`),
      ),
      card({ title: "Fleet", aside: all("/machines") }, fleet.length ? fleetList(fleet) : noMachines()),
    ),
  ];
}

/** @param {Awaited<ReturnType<typeof load>>} data */
function summary({ runs, open, alerts, fleet }) {
  const online = fleet.filter(({ state }) => state === "online").length;
  const troubled = fleet.filter(
    ({ state, reason }) => state === "offline" || state === "quarantined" || (state === "online" && reason),
  );
  const failed = runs.filter(({ verdict }) => verdict === "incorrect" || verdict === "regressed").length;
  const { total = 0, running = 0 } = open[0] ?? {};
  const chips = distinct(fleet.map(({ chip }) => chip)).length;
  const among = runs.length ? `of the last ${count(runs.length, "run")}` : "no runs yet";
  return tiles([
    {
      label: "Open alerts",
      value: alerts[0]?.total ?? 0,
      detail: "lasting steps in history",
      tone: alerts.length ? "bad" : undefined,
    },
    { label: "Wrong or slower", value: failed, detail: among, tone: failed ? "bad" : undefined },
    { label: "In progress", value: total, detail: `${running} running, ${total - running} queued` },
    {
      label: "Machines online",
      value: `${online} of ${fleet.length}`,
      detail: troubled.length ? `${troubled.length} in trouble` : `${count(chips, "kind")} of chip`,
      tone: troubled.length ? "warning" : undefined,
    },
  ]);
}

/** @param {Awaited<ReturnType<typeof schedules>>[number]} schedule */
function overdueNotice({ name, overdue_since }) {
  if (!overdue_since) return null;
  return notice("warning", `The schedule ${name} fell due `, when(overdue_since), " and has not fired.");
}

/** @param {Rows["fleet"][]} fleet Those in trouble come first. */
function fleetList(fleet) {
  const items = fleet
    .slice(0, machinesShown)
    .map(({ machine, chip, state, reason }) =>
      h("li", {}, h("div", {}, machineLink(machine), h("p", { class: "muted" }, reason ?? chip)), badge(state)),
    );
  return h(
    "ul",
    { class: "fleet" },
    items,
    fleet.length > machinesShown && h("li", {}, muted(`and ${fleet.length - machinesShown} more`)),
  );
}
