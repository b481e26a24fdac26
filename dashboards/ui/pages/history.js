import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amount, stepTone, stepWords } from "../lib/figures.js";
import { choice, filterBar, suiteIn, suiteName } from "../lib/filters.js";
import { count, duration, figure, percent, shellWord, whole } from "../lib/format.js";
import { resultLink } from "../lib/links.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { paletteSize } from "../lib/theme.js";
import { badge, card, commitLabel, footnote, muted, notice, pageHead, sqlButton, swatch, when } from "../lib/widgets.js";
import { historyChart, stepSize } from "../parts/history-chart.js";
import { metricsOf } from "../parts/history-metrics.js";
import { machinePicker, select, selectionControls } from "../parts/history-selection.js";
import { timeline } from "../parts/timeline.js";

/** @import {Metric} from "../parts/history-metrics.js" */
/** @import {Line, Timeline} from "../parts/timeline.js" */

const mostEvents = 100;
/** The query's limit, which its series share. */
const mostPoints = 4000;

/** @type {Page} */
export async function historyPage({ query }) {
  const suite = suiteIn(query, query.has("project") ? [] : (await ask("suites")).rows) ?? { project: "", suite: "" };
  const benchmark = { ...suite, name: query.get("name") ?? "" };
  const [{ rows: every }, { rows: branches }] = await Promise.all([ask("benchmark-series", benchmark), ask("branches", suite)]);
  const subtitle = [
    h("a", { href: "/history" }, "History"),
    " · ",
    h("a", { href: `/history?${new URLSearchParams(suite)}` }, suiteName(suite)),
  ];
  if (every.length === 0) {
    const run = `kfarm run ${shellWord(suite.suite || "smoke")} --case ${shellWord(benchmark.name)}`;
    const advice = "It has not run on a real device, or its runs are excluded. Check the address, or run it.";
    return [pageHead(benchmark.name, subtitle), card("History", empty("No history of this benchmark", advice, run))];
  }

  const selection = select(query, every);
  const limit = query.get("limit") ?? "250";
  const series = selection.shown.map(({ series_id }) => series_id).join();
  const [speeds, steps, figures] = await Promise.all([
    ask("history", { ...benchmark, ...selection.filters, limit }),
    ask("history-steps", { series }),
    ask("series-figures", { series }),
  ]);
  const available = metricsOf(figures.rows, speeds.rows);
  const metric = available.find(({ key }) => key === query.get("metric")) ?? available[0];
  const { mainline = "", branch = "" } = selection.filters;
  const history =
    metric && !metric.column
      ? await ask("figure-history", { series, figure: metric.key, unit: metric.unit, mainline, branch, limit })
      : { ...speeds, rows: withValues(speeds.rows, metric?.column ?? "seconds") };
  const events = timeline(selection.shown, history.rows, steps.rows);
  const scale = query.get("scale") ?? "";
  const share = Math.floor(mostPoints / selection.shown.length);
  const cutShort = share < Number(limit) && events.lines.some(({ results }) => results.length === share);
  const nothing = empty(
    "No figures with these filters",
    "Choose all branches, or another variant or machine. Only right answers are drawn.",
  );

  return [
    pageHead(benchmark.name, subtitle, sqlButton(history)),
    filterBar(
      selectionControls(
        selection,
        every,
        branches.map(({ branch }) => branch),
      ),
      metric &&
        available.length > 1 &&
        choice(
          "Show",
          "metric",
          metric.key,
          available.map(({ key, label }) => [key, label]),
        ),
      choice("Scale", "scale", scale, [["", "automatic"], "linear", ["zero", "from zero"], "log", "relative"]),
      choice(
        "Range",
        "limit",
        limit,
        ["50", "250", "1000", "4000"].map((n) => [n, `last ${n}`]),
      ),
      machinePicker(selection),
    ),
    failing(selection.shown),
    selection.leftOut > 0 &&
      footnote(`${paletteSize} series fit in one chart. Tick fewer machines to see the other ${selection.leftOut}.`),
    cutShort && footnote(`There is room for the last ${share} results of each series. Tick fewer machines to see further back.`),
    metric && events.lines.length
      ? [
          card(`${metric.label} over commits`, historyChart(events, metric, scale)),
          card("Latest", latestTable(events.lines, metric)),
          eventsCard(events, metric),
        ]
      : card("History", nothing),
  ];
}

/**
 * @param {Rows["history"][]} rows
 * @param {keyof Speeds} column
 */
function withValues(rows, column) {
  return rows.flatMap((row) => {
    const value = row[column];
    return value === null ? [] : [{ ...row, value }];
  });
}

/** @param {Rows["benchmark-series"][]} shown */
function failing(shown) {
  return shown
    .filter(({ status }) => status !== "ok")
    .map((series) =>
      notice("bad", resultLink(series, `The latest result on ${series.machine} is ${series.status}`), `: ${series.reason}`),
    );
}

/** @param {Line} line */
const lineLabel = ({ color, label }) => [swatch(color), label];

/**
 * @param {Line[]} lines
 * @param {Metric} metric
 */
function latestTable(lines, metric) {
  const rows = lines.flatMap((line) => line.results.slice(-1).map((result) => ({ line, ...result })));
  return table("The latest result of each series", rows, [
    { head: "Series", cell: (row) => lineLabel(row.line) },
    { head: metric.label, cell: (row) => !metric.column && metric.text(row.value), kind: "number" },
    { head: "Time", cell: (row) => duration(row.seconds), kind: "number" },
    { head: "Cycles", cell: (row) => whole(row.cycles), kind: "number" },
    { head: "TFLOP/s", cell: (row) => figure(row.tflops), kind: "number" },
    { head: "GB/s", cell: (row) => figure(row.gbps), kind: "number minor" },
    { head: "Of peak", cell: (row) => percent(row.pct_of_peak), kind: "number minor" },
    { head: "Commit", cell: (row) => commitLabel(row.commit_sha, row.dirty) },
    { head: "OS", cell: (row) => row.os, kind: "minor" },
    { head: "Drawn", cell: (row) => count(row.line.results.length, "result"), kind: "number minor" },
    { head: "Measured", cell: (row) => resultLink(row, when(row.measured_at)), kind: "number" },
  ]);
}

/**
 * @param {Timeline} events
 * @param {Metric} metric
 */
function eventsCard({ steps, updates }, metric) {
  const rows = [
    ...steps.map((event) => {
      const { before_value: before, after_value: after, unit, cause, alert_id, state } = event.step;
      return {
        ...event,
        kind: badge(`step ${stepSize(event, metric)}`, stepTone(event.step)),
        what: [
          `${amount(before, unit)} to ${amount(after, unit)}: ${stepWords(event.step)}. `,
          muted(`Likelier cause: ${cause}.`),
        ],
        alert: [h("a", { href: `/alerts/${alert_id}` }, `Alert ${alert_id}`), muted(` ${state}`)],
      };
    }),
    ...updates.map((event) => ({
      ...event,
      kind: badge(`${event.kind} change`),
      what: `${event.from} to ${event.to}`,
      alert: null,
    })),
  ].sort((a, b) => b.result.x - a.result.x);
  const list = table("Steps and updates", rows.slice(0, mostEvents), [
    { head: "Event", cell: (row) => row.kind },
    { head: "Series", cell: (row) => lineLabel(row.line) },
    { head: "At", cell: ({ result }) => resultLink(result, commitLabel(result.commit_sha) ?? when(result.measured_at)) },
    { head: "What changed", cell: (row) => row.what, kind: "text grow" },
    { head: "Alert", cell: (row) => row.alert },
  ]);
  return card(
    "Steps and updates",
    rows.length ? list : footnote("No step, and no change of OS, driver, toolchain or version, in this range."),
    rows.length > mostEvents && footnote(`These are the latest ${mostEvents}. Tick fewer machines to see earlier ones.`),
  );
}
