// A run's jobs: a row for each benchmark, a column for each device.

import { h } from "../lib/dom.js";
import { amount } from "../lib/figures.js";
import { figure, kindOf, scientific } from "../lib/format.js";
import { machineLink, resultHref } from "../lib/links.js";
import { groups, naturally } from "../lib/lists.js";
import { empty } from "../lib/states.js";
import { scrolling } from "../lib/table.js";
import { badge, card, footnote, muted, sqlButton, toneOf } from "../lib/widgets.js";

/** @typedef {Rows["run-grid"]} Cell */

/** The query's limit. */
const mostCells = 4000;

/** @type {Record<string, string>} */
const signs = { ok: "✓", running: "▶", queued: "·", waiting: "…", unsupported: "–", cancelled: "–", lost: "?", regressed: "▼" };

/** @param {Cell} cell */
export const statusOf = (cell) => (cell.regressed ? "regressed" : cell.status);

/**
 * @param {Run} run
 * @param {{rows: Cell[], sql: string}} answer
 * @param {string} search
 */
export function jobGridCard(run, answer, search) {
  if (answer.rows.length === 0) return card("Jobs", noJobs(run, search));
  // Each machine works in the suite's order, so jobs and then results give that order.
  const cells = answer.rows.toSorted((a, b) => (a.job_id ?? 0) - (b.job_id ?? 0) || (a.result_id ?? 0) - (b.result_id ?? 0));
  const counts = groups(cells, statusOf).map((alike) =>
    badge(`${alike.length} ${statusOf(alike[0])}`, toneOf(statusOf(alike[0]))),
  );
  return card(
    { title: ["Jobs ", counts], aside: sqlButton(answer) },
    grid(cells),
    cells.some(({ doubtful }) => doubtful) && footnote("* The device was throttled, or its canary was bad at the time."),
    cells.length === mostCells &&
      footnote(`Only ${mostCells} jobs fit here, failures first. Filter by machine or benchmark to see the others.`),
  );
}

/**
 * @param {Run} run
 * @param {string} search
 */
function noJobs(run, search) {
  if (search) return empty("No job matches", "Shorten the filter, or clear it.");
  if (!run.finished_at) return empty("Choosing machines", "The jobs appear here in a moment.");
  return empty(
    "The run had no jobs",
    "It ended before any machine was chosen. See which machines are online, and start it again.",
    "kfarm machines",
  );
}

/** @param {number} columns With more of them a cell loses its details, and at last its figure. */
function sizeFor(columns) {
  if (columns <= 2) return "wide";
  if (columns <= 8) return "roomy";
  return columns <= 20 ? "compact" : "dense";
}

/** @param {Cell[]} cells */
function grid(cells) {
  /** @param {Cell} cell */
  const deviceOf = (cell) => `${cell.machine}\n${cell.backend}`;
  const devices = groups(cells, deviceOf)
    .map(([first]) => first)
    .sort((a, b) => naturally(deviceOf(a), deviceOf(b)));
  const size = sizeFor(devices.length);
  const head = devices.map(({ machine, backend }) =>
    h("th", { scope: "col" }, h("div", {}, machineLink(machine), " ", muted(backend))),
  );
  const byName = groups(cells, ({ name }) => name).flat();
  const rows = groups(byName, ({ name, variant, dtype }) => [name, variant, dtype]).map((row) => {
    const byDevice = Map.groupBy(row, deviceOf);

    const boxes = devices.map((device) =>
      h(
        "td",
        {},
        byDevice.get(deviceOf(device))?.map((cell) => box(cell, size)),
      ),
    );
    return h("tr", {}, h("th", { scope: "row" }, row[0].name, " ", muted(kindOf(row[0]))), boxes);
  });
  const element = h(
    "table",
    { class: `grid jobs ${size}` },
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Benchmark"), head)),
    h("tbody", {}, rows),
  );
  return scrolling("Jobs by machine", element);
}

/**
 * @param {Cell} cell
 * @param {ReturnType<typeof sizeFor>} size
 */
function box(cell, size) {
  const status = statusOf(cell);
  const measured = cell.value !== null && !cell.emulated;
  const headline = measured ? amount(cell.value, cell.unit) + (cell.doubtful ? "*" : "") : status;
  const rate = measured && cell.figure !== "tflops" && cell.tflops !== null && `${figure(cell.tflops)} TFLOP/s`;
  const detail = cell.regressed ? status : cell.emulated ? "emulated" : rate;
  const title = [`${cell.name} on ${cell.machine}: ${status}`, measured && headline, rate, cell.reason]
    .filter(Boolean)
    .join(", ");
  const properties = { class: `job ${toneOf(status)}`, title, "data-status": status };
  const further = [
    measured && cell.figure !== "gbps" && cell.gbps !== null && `${figure(cell.gbps)} GB/s`,
    cell.max_error !== null && `error ${scientific(cell.max_error)}`,
  ];
  const content = {
    wide: [h("strong", {}, headline), [detail, ...further].map((text) => [" ", h("small", {}, text)])],
    roomy: [h("strong", {}, headline), " ", detail && h("small", {}, detail)],
    compact: headline,
    dense: signs[status] ?? "✕",
  }[size];
  if (cell.result_id === null) return h("span", properties, content);
  return h("a", { ...properties, href: resultHref(cell.result_id), "aria-label": size === "dense" && title }, content);
}
