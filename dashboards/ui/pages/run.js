import { act, ask, numberIn, runArtifacts, runProgress } from "../lib/api.js";
import { commitLine } from "../lib/commits.js";
import { announce, fill, h } from "../lib/dom.js";
import { filterBar, searchBox, suiteName } from "../lib/filters.js";
import { count, difference, span } from "../lib/format.js";
import { runLink } from "../lib/links.js";
import { distinct } from "../lib/lists.js";
import { live } from "../lib/live.js";
import { mayAct } from "../lib/session.js";
import { sharedSecret } from "../lib/shared.js";
import { sentence } from "../lib/states.js";
import { notice, pageHead, when } from "../lib/widgets.js";
import { artifactsCard } from "../parts/artifacts.js";
import { comparisonCard } from "../parts/comparison.js";
import { jobGridCard } from "../parts/job-grid.js";
import { jobLogs } from "../parts/job-logs.js";
import { problemsCard } from "../parts/problems.js";
import { runBadge } from "../parts/run-table.js";
import { shareRun } from "../parts/share.js";

/** @type {Page} */
export async function runPage({ key, query }) {
  const id = numberIn(key, "run");
  const search = query.get("search") ?? "";
  // These keep their state while the rest is drawn again.
  const cancel = sharedSecret() === null && cancelControl(id);
  const filters = filterBar(searchBox(search, "Benchmark, machine or status"));
  const logsCard = jobLogs();

  async function load() {
    // The run comes first: once it has ended, all that is read after it is complete.
    const progress = await runProgress(id);
    const [artifacts, cells, logs, comparisons, exclusion] = await Promise.all([
      runArtifacts(id),
      ask("run-grid", { run: id, words: search }),
      ask("run-logs", { run: id, words: search }),
      progress.run.gate ? ask("run-comparisons", { run: id, words: search }) : null,
      progress.run.finished_at ? ask("run-exclusion", { run: id }) : null,
    ]);
    return { progress, artifacts, cells, logs, comparisons, excluded: exclusion?.rows[0]?.excluded_reason };
  }

  /** @param {Awaited<ReturnType<typeof load>>} data */
  function draw({ progress, artifacts, cells, logs, comparisons, excluded }) {
    const { run } = progress;
    return [
      pageHead([`Run ${id} `, runBadge(run)], description(run), !run.finished_at && cancel, shareRun(id)),
      !run.finished_at && progressBar(progress),
      distinct(progress.waiting ?? []).map((reason) => notice("warning", `Waiting: ${reason}`)),
      run.notes?.filter((note) => note !== "imported").map((note) => notice("neutral", sentence(note))),
      run.superseded_by ? notice("neutral", "A newer run took its place: ", runLink(run.superseded_by)) : null,
      excluded && notice("warning", `Excluded from history: ${excluded}`),
      filters,
      // A comparison tells of its own slowdowns.
      problemsCard(
        comparisons?.rows.some(({ change }) => change === "slower")
          ? cells.rows.filter(({ regressed }) => !regressed)
          : cells.rows,
      ),
      comparisons && comparisonCard(run, comparisons, search),
      jobGridCard(run, cells, search),
      artifactsCard(id, artifacts, search, cells.rows),
      logsCard(logs.rows, search),
    ];
  }

  return [await live({ load, draw, seconds: 1.5, finished: ({ progress }) => Boolean(progress.run.finished_at) })];
}

/** @param {Run} run */
function description(run) {
  const imported = run.notes?.includes("imported");
  const parts = [
    suiteName(run),
    commitLine(run.project, run.commit, run.dirty),
    run.branch,
    run.pull_request && `pull request ${run.pull_request}`,
    [imported ? "imported, measured " : "started ", when(run.created_at)],
    !imported && run.finished_at && `took ${span((Date.parse(run.finished_at) - Date.parse(run.created_at)) / 1000)}`,
  ];
  return parts.filter(Boolean).map((part, i) => [i > 0 && " · ", part]);
}

/** @param {Progress} progress */
function progressBar({ run, rounds }) {
  const text = [
    `${run.finished_jobs} of ${count(run.planned_jobs, "job")} done`,
    rounds && `, ${rounds.undecided} undecided after ${count(rounds.finished, "round")}`,
  ];
  return [
    h("label", { class: "progress" }, h("progress", { max: run.planned_jobs || 1, value: run.finished_jobs }), text),
    rounds?.estimates && h("p", { class: "muted" }, "So far: ", rounds.estimates.map(estimateText).join(" · ")),
  ];
}

/** @param {Estimate} estimate */
function estimateText({ name, variant, machine, figure, better, ratio }) {
  const change = difference(ratio && better === "higher" ? 1 / ratio : ratio);
  return `${name} ${variant} on ${machine}, ${figure} ${change}`;
}

/** @param {string} id */
function cancelControl(id) {
  const control = h("div", { class: "actions" });
  if (!mayAct()) return fill(control, h("span", { class: "muted" }, "Cancelling needs a ci or admin token."));
  const start = h("button", { id: "cancel", type: "button", onclick: confirm }, "Cancel run");

  function confirm() {
    const keep = h("button", { type: "button", onclick: back }, "Keep running");
    fill(
      control,
      "Stop the jobs that are left?",
      h("button", { id: "confirm-cancel", type: "button", class: "danger", onclick: cancel }, "Stop them"),
      keep,
    );
    keep.focus();
  }

  function back() {
    fill(control, start);
    start.focus();
  }

  async function cancel() {
    try {
      await act(`/runs/${id}/cancel`);
      fill(control, "Stopping…");
      announce(`Run ${id} was asked to stop.`);
    } catch (error) {
      announce(sentence(error));
      back();
    }
  }

  return fill(control, start);
}
