import { chart, legend } from "../chart/chart.js";
import { numberIn, tuning, tuningTask } from "../lib/api.js";
import { commitLine } from "../lib/commits.js";
import { h } from "../lib/dom.js";
import { choice, filterBar, suiteName } from "../lib/filters.js";
import { duration, figure, kindOf, plain, plainDuration, share, times, whole } from "../lib/format.js";
import { live } from "../lib/live.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { seriesColor } from "../lib/theme.js";
import { badge, bar, card, footnote, muted, notice, pageHead, sqlButton, tiles } from "../lib/widgets.js";
import { definesText } from "../parts/conditions.js";
import { runBadge } from "../parts/run-table.js";

/** @param {Defines} [defines] */
const settings = (defines) => definesText(defines) || "the defaults";

/** @param {Measured} measured */
const valueText = ({ figure: name, value, unit }) => (name === "seconds" ? duration(value) : `${figure(value)} ${unit ?? ""}`);

/** @param {TuningTask} task */
const titleOf = (task) => `${task.name} ${kindOf(task)} on ${task.chip}`;

/** @type {Page} */
export async function tuningPage({ key, query }) {
  const id = numberIn(key, "tuning");
  const position = numberIn(query.get("task") ?? "0", "task");
  const sql = `SELECT name, variant, dtype, chip, trial, defines, status, figure, value, unit, winner
FROM tuning_trials WHERE tuning_id = ${id} ORDER BY name, variant, dtype, chip, trial`;

  async function load() {
    const all = await tuning(id);
    return { all, task: all.tasks.length ? await tuningTask(id, position) : null };
  }

  /** @param {{all: Tuning, task: TuningDetail | null}} data */
  function draw({ all, task }) {
    const tasks = all.tasks.map((each, i) => /** @type {[string, string]} */ ([String(i), titleOf(each)]));
    return [
      pageHead([`Tuning ${id} `, runBadge(all)], [suiteName(all), " ", commitLine(all.project, all.commit)], sqlButton({ sql })),
      [...(all.notes ?? []), ...(all.waiting ?? [])].map((note) => notice("neutral", note)),
      task && [filterBar(choice("Case and chip", "task", position, tasks)), standing(task), findings(task)],
    ];
  }

  return [await live({ load, draw, seconds: 3, finished: ({ all }) => Boolean(all.finished_at) })];
}

/** @param {TuningDetail} task */
function standing({ winner, best, trials }) {
  const leader = winner ?? best;
  const failed = trials.filter(({ status }) => status !== "ok").length;
  const interval = winner?.speedup_low && `95% interval ${times(winner.speedup_low)} to ${times(winner.speedup_high)}`;
  return tiles([
    { label: winner ? "Winner" : "Best so far", value: leader ? valueText(leader) : "", detail: settings(leader?.defines) },
    { label: "Speed-up", value: times(winner?.speedup), detail: winner?.changed ? interval : "The current configuration stays" },
    { label: "Tries", value: whole(trials.length), detail: `${failed} failed` },
  ]);
}

/** @param {TuningDetail} task */
function findings({ trials, effects, best }) {
  const failures = trials.filter(({ status }) => status !== "ok");
  return [
    card("Best so far, by try", best ? progress(trials, best) : empty("No right try", "Each one that is right appears here.")),
    effects.length > 0 &&
      card(
        "How each parameter matters",
        table("Parameters", effects, [
          { head: "Parameter", cell: ({ name }) => name },
          { head: "Share of the variation", cell: (effect) => [bar(effect.share), " ", share(effect.share)] },
          { head: "Best speed with each value", cell: ({ values }) => values.map(valueEffect), kind: "text below" },
        ]),
        footnote("A speed is that of the best try with the value, as a share of the best of all."),
      ),
    failures.length > 0 &&
      card(
        "Failed tries",
        table("Failed tries", failures, [
          { head: "Configuration", cell: ({ defines }) => settings(defines), kind: "text" },
          { head: "Status", cell: ({ status }) => badge(status) },
          { head: "Reason", cell: ({ reason }) => reason, kind: "text below" },
        ]),
      ),
  ];
}

/** @param {ValueEffect} effect */
function valueEffect({ value, speed, tries, failures }) {
  const title = `${tries} tried, ${failures} failed`;
  return h("span", { title }, h("strong", {}, value), " ", muted(speed ? share(speed) : "failed"), " ");
}

/**
 * @param {Trial[]} trials
 * @param {Trial} model Only tries with its figure can be compared.
 */
function progress(trials, model) {
  const points = trials.flatMap((trial, i) => {
    const tip = () => [settings(trial.defines), valueText(trial), muted(trial.machine)];
    const comparable = trial.figure === model.figure && trial.unit === model.unit && trial.rows === model.rows;
    return trial.value && comparable ? [{ x: i + 1, y: trial.value, tip, hollow: Boolean(trial.dropped) }] : [];
  });
  const better = model.better === "higher" ? Math.max : Math.min;
  let record = points[0]?.y ?? 0;
  const records = points.flatMap(({ x, y }) => {
    // A record stands until the try that breaks it.
    const until = { x: x - 0.001, y: record };
    record = better(record, y);
    return [until, { x, y: record }];
  });
  /** @type {Trace[]} */
  const traces = [
    { label: "Best so far", color: seriesColor(0), points: records, line: "solid" },
    { label: "Tries", color: seriesColor(1), points, radius: 4 },
  ];
  const y = model.figure === "seconds" ? { label: "Time", format: plainDuration } : { label: model.unit ?? "", format: plain };
  return [
    legend(traces),
    chart({
      label: "Best so far, by try",
      x: { label: "Try", format: whole, whole: true, margin: 0.02 },
      y: { ...y, log: true },
      traces,
    }),
    footnote("Each machine's own speed is divided out. A hollow try was dropped after a few samples."),
  ];
}
