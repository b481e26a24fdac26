// A list of runs.

import { commitLine } from "../lib/commits.js";
import { h } from "../lib/dom.js";
import { suiteName } from "../lib/filters.js";
import { span } from "../lib/format.js";
import { runLink } from "../lib/links.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { badge, muted, when } from "../lib/widgets.js";

/** @param {{state: string, verdict?: string | null}} run */
export const runBadge = ({ state, verdict }) => badge(state === "finished" && verdict ? verdict : state);

export const noRuns = () => empty("No runs yet", "Start one, and it appears here as it goes.", "kfarm run smoke");

/** @param {Rows["runs"][]} runs */
export function runTable(runs) {
  return table("Runs", runs, [
    { head: "Run", cell: (run) => runLink(run.run_id) },
    {
      head: "Outcome",
      cell: (run) => [runBadge(run), run.excluded_reason && [" ", h("span", { title: run.excluded_reason }, badge("excluded"))]],
    },
    { head: "Suite", cell: suiteName, kind: "text" },
    { head: "Commit", cell: (run) => commitLine(run.project, run.commit_sha, run.dirty) },
    { head: "Branch", cell: (run) => run.branch, kind: "text minor" },
    { head: "Jobs", cell: jobs, kind: "number minor" },
    { head: "Took", cell: took, kind: "number minor" },
    { head: "Started", cell: (run) => when(run.created_at), kind: "number minor" },
  ]);
}

/** @param {Rows["runs"]} run */
function jobs(run) {
  if (run.notes.includes("imported")) return muted("imported");
  return run.finished_at ? run.planned_jobs : `${run.finished_jobs} of ${run.planned_jobs}`;
}

/** @param {Rows["runs"]} run */
function took({ created_at, finished_at }) {
  return finished_at !== null && finished_at !== created_at && span((Date.parse(finished_at) - Date.parse(created_at)) / 1000);
}
