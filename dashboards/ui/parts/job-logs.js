// What a run's jobs printed. A log is fetched when it is opened, and again whenever it changes.

import { ask } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, kindOf } from "../lib/format.js";
import { sentence } from "../lib/states.js";
import { card, footnote, muted, notice } from "../lib/widgets.js";
import { logView } from "./log-view.js";

/** The query's limit. */
const mostLogs = 200;

/** Returns a function that draws the card, and leaves open what the reader has opened. */
export function jobLogs() {
  /** @type {Map<number, ReturnType<typeof entry>>} */
  const entries = new Map();
  /**
   * @param {Rows["run-logs"][]} jobs
   * @param {string} search
   */
  return (jobs, search) => {
    const list = jobs.map((job) => {
      const known = entries.get(job.job_id) ?? entry(job.job_id);
      entries.set(job.job_id, known);
      return known(job);
    });
    return card(
      "Logs",
      list.length
        ? list
        : footnote(`No job ${search ? "that matches" : "here"} has printed anything, or the logs are past their retention.`),
      jobs.length === mostLogs && footnote(`These are the first ${mostLogs}. Filter to find others.`),
    );
  };
}

/**
 * Returns a function that brings a job's element up to date.
 * @param {number} id
 */
function entry(id) {
  const view = logView(`job-${id}.log`);
  const summary = h("summary");
  const status = h("div", {}, muted("Loading…"));
  const details = h("details", { ontoggle: load }, summary, status);
  let version = "";

  async function load() {
    if (!details.open) return;
    const asked = version;
    try {
      const { rows } = await ask("job-log", { job: String(id) });
      if (asked !== version) return;
      fill(status);
      if (!details.contains(view.element)) details.append(view.element);
      view.show(rows[0]?.log ?? "");
    } catch (error) {
      fill(status, notice("bad", `${sentence(error)} Close this and open it to try again.`));
    }
  }

  /** @param {Rows["run-logs"]} job */
  return (job) => {
    const about = ` ${kindOf(job)} on ${job.machine} ${job.backend}, ${bytes(job.bytes)}`;
    fill(summary, job.name, muted(about, job.live && " so far"));
    if (version !== `${job.bytes} ${job.live}`) {
      version = `${job.bytes} ${job.live}`;
      load();
    }
    return details;
  };
}
