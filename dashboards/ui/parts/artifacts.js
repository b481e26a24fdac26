// The files that a run's jobs kept.

import { artifactContent } from "../lib/api.js";
import { announce, h } from "../lib/dom.js";
import { hasWords } from "../lib/filters.js";
import { bytes, kindOf } from "../lib/format.js";
import { saveFile } from "../lib/save.js";
import { sentence } from "../lib/states.js";
import { table } from "../lib/table.js";
import { card, command, footnote, muted } from "../lib/widgets.js";

const mostRows = 200;

/**
 * @param {string} runID
 * @param {Artifact[]} all The first page.
 * @param {string} search
 * @param {Rows["run-grid"][]} cells Those that the filter found, whose jobs' files are listed too.
 */
export function artifactsCard(runID, all, search, cells) {
  if (all.length === 0) return null;
  const jobs = new Set(cells.map(({ job_id }) => job_id));
  const matching = all.filter(
    (a) => jobs.has(a.job_id) || hasWords(search, a.machine, a.name, a.variant, a.dtype, a.backend, a.file),
  );
  return card(
    "Artifacts",
    matching.length > 0 &&
      table("Artifacts", matching.slice(0, mostRows), [
        { head: "File", cell: file, kind: "text grow" },
        {
          head: "Benchmark",
          cell: (a) => [a.name, muted(` ${kindOf(a)} ${a.backend}`, a.paired && `, ${a.side}`)],
          kind: "text",
        },
        { head: "Machine", cell: (a) => a.machine, kind: "minor" },
        { head: "Size", cell: (a) => (a.left_out ? "" : bytes(a.size)), kind: "minor" },
      ]),
    matching.length > mostRows && footnote(`These are the first ${mostRows}. The command downloads them all.`),
    command(`kfarm runs artifacts ${runID} --output artifacts`),
  );
}

/** @param {Artifact} a */
function file(a) {
  if (a.left_out) return [a.file, muted(` is left out: ${a.left_out}`)];
  // A plain link would lack the page's half of the session.
  async function download() {
    try {
      saveFile(a.file.split("/").at(-1) ?? "artifact", await artifactContent(a.artifact_id));
    } catch (error) {
      announce(sentence(error));
    }
  }
  return h("button", { type: "button", class: "file", title: "Download", onclick: download }, a.file);
}
