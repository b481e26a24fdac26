import { chart } from "../chart/chart.js";
import { ApiError, ask, numberIn } from "../lib/api.js";
import { commitLine } from "../lib/commits.js";
import { h } from "../lib/dom.js";
import { amount, ownFigures } from "../lib/figures.js";
import { suiteName } from "../lib/filters.js";
import {
  count,
  duration,
  figure,
  kindOf,
  percent,
  plain,
  plainDuration,
  scientific,
  share,
  times,
  whole,
} from "../lib/format.js";
import { machineLink, runLink, seriesHref } from "../lib/links.js";
import { extent } from "../lib/lists.js";
import { sentence } from "../lib/states.js";
import {
  badge,
  card,
  command,
  copyButton,
  facts,
  footnote,
  notice,
  pageHead,
  sideBySide,
  sqlButton,
  tiles,
  toneOf,
  when,
} from "../lib/widgets.js";
import { conditionFacts } from "../parts/conditions.js";
import { logView } from "../parts/log-view.js";
import { kernelCard, profileCard } from "../parts/profile.js";

/** @typedef {Rows["result"]} Result */

/** @type {Record<string, string>} */
const stops = { stable: "the median was stable", budget: "its time was up", slow: "the case is very slow" };

const noLog = "There is none: the job printed nothing, the result was imported, or the log is past its retention.";

/** @type {Page} */
export async function resultPage({ key }) {
  const answer = await ask("result", { result: numberIn(key, "result") });
  const [r] = answer.rows;
  if (!r) throw new ApiError(404, `there is no result ${key}`);
  const where = [`${suiteName(r)} · ${kindOf(r)} ${r.backend} on `, machineLink(r.machine), " · run ", runLink(r.run_id)];
  return [
    pageHead(
      [r.name, " ", badge(r.regression ? "regressed" : r.status)],
      where,
      h("a", { class: "button", href: seriesHref(r, r.mainline ? null : (r.branch ?? "*")) }, "History"),
      sqlButton(answer),
    ),
    r.reason && notice(toneOf(r.status), sentence(r.reason)),
    r.reproduce && card("Reproduce", command(r.reproduce)),
    r.regression && notice("bad", sentence(r.regression)),
    r.emulated && notice("warning", "A stand-in for the device ran this, so its time means nothing."),
    r.throttled && notice("warning", "The device was throttled, so this result does not rank or raise an alert."),
    r.suspect &&
      notice("warning", "The machine's canary was slow or wrong at the time, so this result does not rank or raise an alert."),
    r.excluded && notice("warning", "Its run is excluded from history."),
    tiles([
      { label: "Time", value: duration(r.seconds), detail: r.spread !== null && `spread ${share(r.spread)}` },
      { label: "Cycles", value: r.figure === "cycles" ? whole(r.cycles) : "" },
      ...judgedMetrics(r),
      { label: "TFLOP/s", value: figure(r.tflops) },
      { label: "GB/s", value: figure(r.gbps) },
      { label: "Of peak", value: percent(r.pct_of_peak), detail: "of FLOPs or bandwidth" },
      {
        label: "Error",
        value: scientific(r.max_error),
        detail: r.op === "command" ? "as the program gave it" : "relative, against float64",
      },
    ]),
    r.seconds !== null && samplesCard(r, r.seconds),
    sideBySide(card("Measurement", facts(measurementFacts(r))), conditionsCard(r), kernelCard(r.conditions), parametersCard(r)),
    profileCard(r.profile),
    r.log ? logCard(r.result_id, r.log) : toneOf(r.status) === "bad" && card("Log", footnote(noLog)),
  ];
}

/**
 * @param {number} id
 * @param {string} log
 */
function logCard(id, log) {
  const view = logView(`result-${id}.log`);
  view.show(log);
  return card("Log", view.element);
}

/** @param {Result} r */
function judgedMetrics({ metrics, metric_units }) {
  const mostTiles = 4;
  return Object.entries(metric_units ?? {})
    .filter(([name, { better, side }]) => better && !side && !ownFigures.has(name))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .slice(0, mostTiles)
    .map(([name, { unit, better }]) => ({
      label: name,
      value: amount(metrics?.[name], unit ?? ""),
      detail: `${better} is better`,
    }));
}

/**
 * @param {Result} r
 * @param {number} median
 */
function samplesCard({ samples, batch, stop }, median) {
  if (!samples) return card("Samples", footnote("The harness gave one figure, without its samples."));
  const points = samples.map((y, i) => ({ x: i + 1, y, tip: () => [`Sample ${i + 1}: ${duration(y)}`] }));
  const [fastest, slowest] = extent(samples);
  const level = [1, samples.length].map((x) => ({ x, y: median }));
  return card(
    { title: count(samples.length, "sample"), aside: copyButton("Copy samples", samples.join("\n")) },
    chart({
      label: "The time of each sample, in order",
      height: 260,
      x: { label: "Sample", format: (x) => (x >= 1 && x <= samples.length ? String(x) : ""), whole: true },
      y: { format: plainDuration, log: slowest > 8 * fastest },
      traces: [
        { label: "Time of one iteration", color: "var(--accent)", points, line: "faint" },
        { label: "Median", color: "var(--muted)", points: level, line: "dashed" },
      ],
    }),
    footnote(
      `From ${duration(fastest)} to ${duration(slowest)}; the dashed line is the result. `,
      batch !== null && `Each sample is ${count(batch, "iteration")}. `,
      stop && `Sampling ended because ${stops[stop]}.`,
    ),
  );
}

/**
 * @param {Result} r
 * @returns {[string, Child][]}
 */
function measurementFacts(r) {
  /** @type {[string, Child][]} */
  const metrics = Object.entries(r.metrics ?? {}).map(([name, value]) => [
    name,
    `${plain(value)} ${r.metric_units?.[name]?.unit ?? ""}`,
  ]);
  const againstTwin = r.twin?.not_compared
    ? `not compared: ${r.twin.not_compared}`
    : `differs by ${scientific(r.twin?.max_abs_diff ?? null)}`;
  const speedUp = r.twin?.seconds && r.seconds && `, ${times(r.twin.seconds / r.seconds)} as fast`;
  return [
    ["Measured", when(r.measured_at)],
    ["Commit", commitLine(r.project, r.commit_sha, r.dirty)],
    ["Branch", r.branch],
    ["Timer", r.timer],
    ["Wall time", duration(r.wall_seconds)],
    ["Device time", duration(r.device_seconds)],
    ["Cycles", whole(r.cycles)],
    ["Build time", duration(r.build_seconds || null)],
    ["Worst row's error", scientific(r.worst_row_error)],
    [`Against ${r.twin?.variant}`, r.twin && [againstTwin, speedUp]],
    ["Seed", r.seed],
    ...metrics,
  ];
}

/** @param {Result} r */
function conditionsCard({ conditions }) {
  return Object.keys(conditions).length > 0 && card("Conditions", facts(conditionFacts(conditions)));
}

/** @param {Result} r */
function parametersCard({ op, params }) {
  /** @type {[string, Child][]} */
  const pairs = Object.entries(params ?? {}).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return pairs.length > 0 && card("Parameters", facts([["op", op], ...pairs]));
}
