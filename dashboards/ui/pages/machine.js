import { chart, legend } from "../chart/chart.js";
import { ApiError, ask, machines } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amount } from "../lib/figures.js";
import { bytes, count, difference, duration, figure, kindOf, moment, plain, shellWord } from "../lib/format.js";
import { resultLink } from "../lib/links.js";
import { extent, groups, median } from "../lib/lists.js";
import { live } from "../lib/live.js";
import { empty, sentence } from "../lib/states.js";
import { table } from "../lib/table.js";
import { seriesColor } from "../lib/theme.js";
import {
  badge,
  card,
  command,
  facts,
  footnote,
  muted,
  notice,
  pageHead,
  sideBySide,
  sqlButton,
  toneOf,
  when,
} from "../lib/widgets.js";
import { conditionFacts } from "../parts/conditions.js";

/** @type {Page} */
export async function machinePage({ key: name }) {
  const [present, canaries, past] = await Promise.all([
    live({ load: () => loadMachine(name), draw: drawMachine, seconds: 5 }),
    ask("machine-canaries", { machine: name }),
    live({ load: () => loadPast(name), draw: drawPast, seconds: 5 }),
  ]);
  // The chart is drawn once, so that it keeps its zoom.
  return [present, card({ title: "Canary", aside: sqlButton(canaries) }, canaryChart(canaries.rows)), past];
}

/** @param {string} name */
async function loadMachine(name) {
  const [fleet, ceilings] = await Promise.all([machines(), ask("ceilings", { machine: name })]);
  const machine = fleet.find((other) => other.name === name);
  if (!machine) throw new ApiError(404, `there is no machine "${name}"; it may have been renamed`);
  return { machine, ceilings };
}

/** @param {Awaited<ReturnType<typeof loadMachine>>} data */
function drawMachine({ machine, ceilings }) {
  const { name, state, reason, warning, health } = machine;
  const held = ["drained", "reserved", "quarantined"].includes(state);
  return [
    pageHead(
      [name, " ", badge(state)],
      [machine.labels.chip && `${machine.labels.chip} · `, `${state} since ${moment(machine.state_since)}`],
    ),
    reason && notice(toneOf(state), sentence(reason), machine.reserved_until && ` Until ${moment(machine.reserved_until)}.`),
    warning && notice("warning", sentence(warning)),
    held && card("To put it back in service", command(`kfarm machines resume ${shellWord(name)}`)),
    sideBySide(
      card(
        "Facts",
        facts([["Worker", machine.version], ...Object.entries(machine.labels)]),
        !machine.last_seen && footnote("No worker has reported from it."),
      ),
      card(
        "Conditions",
        facts([
          ["Last heard", when(machine.last_seen) ?? "never"],
          ...conditionFacts(health),
          ["Free disk", bytes(health.disk_free_bytes || null)],
          ["Work", count(machine.open_runs, "open run")],
        ]),
      ),
    ),
    devicesCard(machine, ceilings.rows),
  ];
}

/** @param {string} machine */
const loadPast = (machine) => Promise.all([ask("machine-events", { machine }), ask("machine-conditions", { machine })]);

/** @param {Awaited<ReturnType<typeof loadPast>>} data */
function drawPast([events, recent]) {
  return [
    card("State changes", eventTable(events.rows)),
    recent.rows.length > 0 && card("Conditions of the latest results", recentTable(recent.rows)),
  ];
}

/**
 * @param {Machine} machine
 * @param {Rows["ceilings"][]} ceilings
 */
function devicesCard({ devices }, ceilings) {
  if (!devices?.length) return null;
  const rows = devices.map((device) => ({ ...device, ...ceilings.find(({ backend }) => backend === device.backend) }));
  return card(
    "Devices",
    table("Devices", rows, [
      { head: "Back end", cell: (row) => row.backend },
      {
        head: "Device",
        cell: (row) => (row.absent ? muted(row.absent) : [row.chip, row.emulated && [" ", badge("emulated")]]),
        kind: "text",
      },
      { head: "Driver", cell: (row) => row.driver, kind: "text minor" },
      { head: "f32 TFLOP/s", cell: (row) => figure(row.f32_tflops), kind: "number minor" },
      { head: "f16 TFLOP/s", cell: (row) => figure(row.f16_tflops), kind: "number minor" },
      { head: "Read GB/s", cell: (row) => figure(row.read_gbps), kind: "number minor" },
    ]),
    ceilings.length === 0 && footnote("For their peak rates, run ", h("code", {}, "kfarm run ceilings"), "."),
  );
}

/** @param {Rows["machine-canaries"][]} readings */
function canaryChart(readings) {
  if (readings.length === 0)
    return empty("No readings yet", "The canary is a fixed kernel that runs by itself once the machine's worker is online.");
  /** @param {Rows["machine-canaries"]} reading */
  const timeOf = (reading) => Date.parse(reading.measured_at);
  // Back ends differ by orders of magnitude, so each is drawn against its own median.
  const traces = groups(
    readings.toReversed().filter(({ seconds }) => seconds),
    ({ backend }) => backend,
  ).map((own, i) => {
    const typical = median(own.map(({ seconds }) => seconds ?? 0));
    const points = own.map((reading) => ({
      x: timeOf(reading),
      y: (reading.seconds ?? 0) / typical,
      hollow: reading.grade !== "good",
      tip: () => [
        `${duration(reading.seconds)}, ${reading.grade}`,
        reading.usual_seconds && `usually ${duration(reading.usual_seconds)}`,
        muted(moment(timeOf(reading))),
      ],
    }));
    return /** @type {Trace} */ ({
      label: `${own[0].backend}, ${duration(typical)}`,
      color: seriesColor(i),
      points,
      line: "faint",
    });
  });
  const failures = readings.filter(({ seconds }) => !seconds);
  const [first, last] = extent(readings.map(timeOf));
  return [
    failures[0] &&
      notice(
        "bad",
        `${count(failures.length, "reading")} failed or gave a wrong answer, the last on ${moment(timeOf(failures[0]))}.`,
      ),
    traces.length > 0 && [
      legend(traces),
      chart({
        label: "The canary's time",
        height: 260,
        x: {
          format: (x) => moment(x).replace(/, (\d+:\d+)$/, last - first < 10 * 86400e3 ? "\n$1" : ""),
          time: true,
          space: 100,
        },
        y: { label: "Time against its median", format: difference },
        traces,
        marks: failures.map((reading) => ({ x: timeOf(reading), label: reading.grade, color: "var(--bad)" })),
      }),
      footnote("A fixed kernel that tells whether the machine itself has changed. A hollow point was graded slow or unsure."),
    ],
  ];
}

/** @param {Rows["machine-events"][]} events */
function eventTable(events) {
  if (events.length === 0) return footnote("Its state has never changed.");
  return table("State changes", events, [
    { head: "When", cell: (event) => moment(event.changed_at) },
    {
      head: "Change",
      cell: ({ old_state, new_state }) => [old_state !== new_state && muted(old_state, " → "), badge(new_state)],
    },
    { head: "Why", cell: (event) => event.reason, kind: "text grow below" },
  ]);
}

/** @param {Rows["machine-conditions"][]} results */
function recentTable(results) {
  return table("Latest results", results, [
    {
      head: "Benchmark",
      cell: (row) => [resultLink(row, row.name), muted(` ${kindOf(row)} ${row.backend}`)],
      kind: "text",
    },
    { head: "Result", cell: (row) => amount(row.value, row.unit) || badge(row.status), kind: "number" },
    {
      head: "Doubts",
      cell: ({ conditions, suspect }) => (conditions.throttled && badge("throttled")) || (suspect && badge("suspect")),
    },
    { head: "Load", cell: (row) => row.conditions.load?.toFixed(2), kind: "number minor" },
    { head: "°C", cell: (row) => figure(row.conditions.celsius), kind: "number minor" },
    { head: "MHz", cell: (row) => plain(row.conditions.clock_mhz), kind: "number minor" },
    { head: "Thermal", cell: (row) => row.conditions.thermal, kind: "minor" },
    { head: "OS", cell: (row) => row.conditions.os, kind: "minor" },
    { head: "Measured", cell: (row) => when(row.measured_at), kind: "number minor" },
  ]);
}
