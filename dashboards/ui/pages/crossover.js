import { chart, legend } from "../chart/chart.js";
import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { choice, filterBar } from "../lib/filters.js";
import { duration, flops, plainDuration } from "../lib/format.js";
import { resultHref, resultLink } from "../lib/links.js";
import { distinct, groups } from "../lib/lists.js";
import { empty, sentence } from "../lib/states.js";
import { table } from "../lib/table.js";
import { seriesColor } from "../lib/theme.js";
import { badge, card, footnote, muted, notice, pageHead, sqlButton } from "../lib/widgets.js";
import { provenanceOfAll } from "../parts/provenance.js";

/** @typedef {Rows["crossover"]} Call */

/** @param {Call} call A routed product is a job of the cpu back end wherever it ends up. */
const wayOf = ({ backend, variant }) => (variant === "auto" ? "auto" : `${backend} ${variant}`);

/** @param {Call} call */
const shapeOf = ({ params: { m, n, k } }) => (n && k ? `${m}×${n}×${k}` : "");

/** @type {Page} */
export async function crossoverPage({ query }) {
  const studied = (await ask("studied-machines")).rows.filter(({ multiplied }) => multiplied);
  const machines = distinct(studied.map(({ machine }) => machine));
  const machine =
    query.get("machine") ?? studied.find(({ project }) => project === query.get("project"))?.machine ?? machines[0] ?? "";
  const projects = studied.filter((row) => row.machine === machine).map(({ project }) => project);
  const project = query.get("project") ?? projects[0] ?? "";
  const answer = await ask("crossover", { machine, project });
  const products = answer.rows.filter(({ op }) => op === "matmul").sort((a, b) => (a.flops ?? 0) - (b.flops ?? 0));
  const cached = answer.rows.filter(({ op }) => op === "dispatch-cache" || op === "dispatch-layer");
  const [routed] = answer.rows
    .filter(({ route, crossover_flops }) => route || crossover_flops)
    .sort((a, b) => Date.parse(b.measured_at) - Date.parse(a.measured_at));
  const crossover = routed?.crossover_flops ?? null;
  const none = empty(
    "No matrix products here",
    "Choose another machine or project, or run the suite on one with a GPU.",
    "kfarm run dispatch",
  );
  return [
    pageHead("CPU/GPU crossover", "From what size a matrix product is faster on the GPU.", sqlButton(answer)),
    machine &&
      filterBar(choice("Machine", "machine", machine, machines), project && choice("Project", "project", project, projects)),
    products.some(({ seconds }) => seconds)
      ? [
          finding(routed),
          card("Time of a synchronous call, by size", timeChart(products, crossover)),
          card("Products", callTable("Products", products), footnote(provenanceOfAll(products))),
        ]
      : card("Products", none),
    cached.length > 0 &&
      card("Weight cache and batching", callTable("Weight cache and batching", cached), footnote(provenanceOfAll(cached))),
  ];
}

/** @param {Call | undefined} routed The latest result that chose a device. */
function finding(routed) {
  if (!routed)
    return notice(
      "neutral",
      "The crossover has not been measured here. Run ",
      h("code", {}, "kfarm run dispatch --variant auto"),
      ".",
    );
  if (!routed.crossover_flops)
    return notice(
      "neutral",
      "There is no crossover, so auto stays on the CPU. ",
      sentence(routed.route_reason ?? "the GPU never won"),
    );
  return notice(
    "active",
    "The GPU wins above ",
    h("strong", {}, flops(routed.crossover_flops)),
    ", so auto sends larger products there.",
  );
}

/**
 * @param {Call[]} products
 * @param {number | null} crossover
 */
function timeChart(products, crossover) {
  const ways = groups(products, wayOf).sort(
    ([a], [b]) => Number(a.variant === "auto") - Number(b.variant === "auto") || wayOf(a).localeCompare(wayOf(b)),
  );
  const traces = ways.map((calls, i) => {
    const auto = calls[0].variant === "auto";
    const points = calls.flatMap((call) => {
      const tip = () => [
        `${call.suite} ${call.name}, ${shapeOf(call)}`,
        `${duration(call.seconds)} for ${flops(call.flops)}`,
        call.route && muted(`Routed to the ${call.route.toUpperCase()}`),
      ];
      return call.flops && call.seconds
        ? [{ x: call.flops, y: call.seconds, tip, href: resultHref(call.result_id), hollow: auto }]
        : [];
    });
    const label = wayOf(calls[0]) + (auto || !calls[0].chip ? "" : `, ${calls[0].chip}`);
    return /** @type {Trace} */ ({ label, color: seriesColor(i), points, line: auto ? "dashed" : "solid", radius: 4 });
  });
  return [
    legend(traces),
    chart({
      label: "Time by size of product",
      height: 400,
      x: { label: "Size of the product", format: flops, log: true, margin: 0.03 },
      y: { label: "Time", format: plainDuration, log: true },
      traces,
      marks: crossover ? [{ x: crossover, label: `crossover, ${flops(crossover)}`, color: "var(--text)", dashed: true }] : [],
    }),
    footnote(
      "A GPU's own line moves no data. When auto goes to the GPU its time includes moving A in and C out, and so does the crossover.",
    ),
  ];
}

/**
 * A row for each benchmark and a column for each way to run it, the fastest in bold.
 * @param {string} label
 * @param {Call[]} calls
 */
function callTable(label, calls) {
  const ways = groups(calls, wayOf)
    .map(([first]) => wayOf(first))
    .sort((a, b) => Number(a === "auto") - Number(b === "auto") || a.localeCompare(b));
  const manySuites = distinct(calls.map(({ suite }) => suite)).length > 1;
  /**
   * @param {Call[]} row
   * @param {string} way
   */
  function timeOf(row, way) {
    const call = row.find((other) => wayOf(other) === way);
    if (!call?.seconds) return call && resultLink(call, badge(call.status));
    const fastest = row.length > 1 && row.every(({ seconds }) => !seconds || seconds >= (call.seconds ?? 0));
    return resultLink(call, h(fastest ? "strong" : "span", {}, duration(call.seconds)));
  }
  return table(
    label,
    groups(calls, (call) => [call.suite, call.name, shapeOf(call)]),
    [
      { head: "Suite", cell: ([{ suite }]) => manySuites && suite },
      { head: "Name", cell: ([{ name }]) => name },
      { head: "M×N×K", cell: ([call]) => shapeOf(call), kind: "minor" },
      { head: "Size", cell: ([call]) => flops(call.flops), kind: "number minor" },
      ...ways.map((way) => ({ head: way, cell: (/** @type {Call[]} */ row) => timeOf(row, way), kind: "number" })),
      { head: "Auto chose", cell: (row) => row.find(({ route }) => route)?.route?.toUpperCase() },
    ],
  );
}
