import { symbol } from "../chart/drawing.js";
import { ask } from "../lib/api.js";
import { commitLine, commitRange } from "../lib/commits.js";
import { h } from "../lib/dom.js";
import { amount, stepTone, stepWords } from "../lib/figures.js";
import { choice, filterBar, suiteName } from "../lib/filters.js";
import { count, duration, figure, kindOf, percent, shellWord, whole } from "../lib/format.js";
import { resultLink } from "../lib/links.js";
import { distinct } from "../lib/lists.js";
import { refined } from "../lib/navigation.js";
import { sharedSecret } from "../lib/shared.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { badge, card, footnote, muted, notice, pageHead, sqlButton, when } from "../lib/widgets.js";
import { stepSize } from "../parts/history-chart.js";
import { machinePicker, selectionControls } from "../parts/history-selection.js";
import { historyFigure, loadHistory } from "../parts/history-view.js";
import { shareChart } from "../parts/share.js";

/** @import {Metric} from "../parts/history-metrics.js" */
/** @import {Failure, Line, Timeline} from "../parts/timeline.js" */

const mostEvents = 100;

/** @type {Page} */
export async function historyPage({ query }) {
  const view = await loadHistory(query);
  const { benchmark, every, selection, available, metric, events } = view;
  const suite = { project: benchmark.project, suite: benchmark.suite };
  const subtitle = [
    h("a", { href: "/history" }, "History"),
    " · ",
    h("a", { href: `/history?${new URLSearchParams(suite)}` }, suiteName(suite)),
    // A shared chart has no other series to choose from, and so no controls that name its own.
    sharedSecret() !== null && distinct(every.map((series) => ` · ${kindOf(series)} ${series.backend}`)),
  ];
  if (every.length === 0) {
    const run = `kfarm run ${shellWord(suite.suite || "smoke")} --case ${shellWord(benchmark.name)}`;
    const advice = "It has not run on a real device, or its runs are excluded. Check the address, or run it.";
    return [pageHead(benchmark.name, subtitle), card("History", empty("No history of this benchmark", advice, run))];
  }

  const { rows: branches } = await ask("branches", suite);
  const shown = metric?.key ?? query.get("metric");
  return [
    pageHead(benchmark.name, subtitle, sqlButton(view.answer), shareChart(benchmark, selection)),
    filterBar(
      selectionControls(
        selection,
        every,
        branches.map(({ branch }) => branch),
      ),
      shown &&
        available.some(({ key }) => key !== shown) &&
        choice(
          "Show",
          "metric",
          shown,
          available.map(({ key, label }) => [key, label]),
        ),
      choice("Scale", "scale", view.scale, [["", "automatic"], "linear", ["zero", "from zero"], "log", "relative"]),
      choice(
        "Range",
        "limit",
        view.limit,
        ["50", "250", "1000", "4000"].map((n) => [n, view.until ? `${n} results` : `last ${n}`]),
        { zoom: "" },
      ),
      machinePicker(selection),
    ),
    failing(selection.shown),
    card(
      {
        title: metric ? `${metric.label} over commits` : "History",
        aside: query.has("around") && h("a", { href: refined({ around: "", zoom: "" }) }, "Go to the latest"),
      },
      historyFigure(view),
    ),
    metric &&
      events.lines.length > 0 && [
        card(view.until ? "Last in view" : "Latest", latestTable(events.lines, metric)),
        eventsCard(events, metric),
      ],
    events.failures.length > 0 && failuresCard(events.failures),
  ];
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
const lineLabel = (line) => [symbol(line), line.label];

/**
 * @param {Line[]} lines
 * @param {Metric} metric
 */
function latestTable(lines, metric) {
  const rows = lines.flatMap((line) => line.results.slice(-1).map((result) => ({ line, ...result })));
  /** @param {string} key */
  const kindOf = (key) => (key === metric.key ? "number" : "number minor");
  return table("The latest result of each series", rows, [
    { head: "Series", cell: (row) => lineLabel(row.line), kind: "text" },
    {
      head: metric.label,
      cell: (row) => !["seconds", "cycles", "tflops", "gbps", "pct_of_peak"].includes(metric.key) && metric.text(row.value),
      kind: "number",
    },
    { head: "Time", cell: (row) => duration(row.seconds), kind: kindOf("seconds") },
    { head: "Cycles", cell: (row) => whole(row.cycles), kind: kindOf("cycles") },
    { head: "TFLOP/s", cell: (row) => figure(row.tflops), kind: kindOf("tflops") },
    { head: "GB/s", cell: (row) => figure(row.gbps), kind: kindOf("gbps") },
    { head: "Of peak", cell: (row) => percent(row.pct_of_peak), kind: kindOf("pct_of_peak") },
    { head: "Commit", cell: (row) => commitLine(row.project, row.commit_sha, row.dirty) },
    { head: "OS", cell: (row) => row.os, kind: "minor" },
    { head: "Drawn", cell: (row) => count(row.line.results.length, "result"), kind: "number minor" },
    { head: "Measured", cell: (row) => resultLink(row, when(row.measured_at)), kind: "number minor" },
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
      const { project } = event.result;
      return {
        ...event,
        at: commitLine(project, event.step.commit_sha) ?? when(event.step.commit_time),
        range: commitRange(project, event.step),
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
      x: event.result.x,
      at: commitLine(event.result.project, event.result.commit_sha) ?? when(event.result.measured_at),
      range: null,
      kind: badge(`${event.kind} change`),
      what: `${event.from} to ${event.to}`,
      alert: null,
    })),
  ].sort((a, b) => b.x - a.x);
  const list = table("Steps and updates", rows.slice(0, mostEvents), [
    { head: "Event", cell: (row) => resultLink(row.result, row.kind) },
    { head: "Series", cell: (row) => lineLabel(row.line), kind: "text" },
    { head: "At", cell: (row) => row.at, kind: "minor" },
    { head: "Range", cell: (row) => row.range, kind: "minor" },
    { head: "What changed", cell: (row) => row.what, kind: "text minor" },
    { head: "Alert", cell: (row) => row.alert },
  ]);
  return card(
    "Steps and updates",
    rows.length ? list : footnote("No step, and no change of OS, driver, toolchain or version, in this range."),
    rows.length > mostEvents && footnote(`These are the latest ${mostEvents}. Tick fewer machines to see earlier ones.`),
  );
}

/** @param {Failure[]} failures */
function failuresCard(failures) {
  const title = "Wrong and missing results";
  return card(
    title,
    table(title, failures.toSorted((a, b) => b.x - a.x).slice(0, mostEvents), [
      { head: "Result", cell: (row) => resultLink(row, badge(row.status)) },
      { head: "Series", cell: (row) => row.label, kind: "text" },
      { head: "At", cell: (row) => commitLine(row.project, row.commit_sha, row.dirty) ?? when(row.measured_at) },
      { head: "Why", cell: (row) => [!row.own && "Its whole command: ", row.reason], kind: "text minor" },
    ]),
    failures.length > mostEvents &&
      footnote(`These are the latest ${mostEvents} of ${failures.length}. The chart marks them all.`),
  );
}
