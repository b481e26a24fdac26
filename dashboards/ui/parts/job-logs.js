// What a run's jobs printed. A log is fetched when it is opened.

import { ask } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, kindOf } from "../lib/format.js";
import { sentence } from "../lib/states.js";
import { card, footnote, logText, muted, notice } from "../lib/widgets.js";

/** The query's limit. */
const mostLogs = 200;

/** Returns a function that draws the card, and leaves open what the reader has opened. */
export function jobLogs() {
  /** @type {Map<string, HTMLElement>} */
  const entries = new Map();
  /** @param {Rows["run-logs"][]} jobs */
  return (jobs) => {
    const list = jobs.map((job) => {
      // A further try adds to a log.
      const version = `${job.job_id} ${job.bytes}`;
      const element = entries.get(version) ?? entry(job);
      entries.set(version, element);
      return element;
    });
    return card(
      "Logs",
      list.length ? list : footnote("No job here has printed anything. A log arrives when its job ends."),
      jobs.length === mostLogs && footnote(`These are the first ${mostLogs}. Filter to find others.`),
    );
  };
}

/** @param {Rows["run-logs"]} job */
function entry(job) {
  const body = h("div", {}, muted("Loading…"));
  const summary = h("summary", {}, job.name, muted(` ${kindOf(job)} on ${job.machine} ${job.backend}, ${bytes(job.bytes)}`));
  const details = h("details", { ontoggle: load }, summary, body);
  async function load() {
    if (!details.open) return;
    try {
      const { rows } = await ask("job-log", { job: String(job.job_id) });
      fill(body, logText(rows[0]?.log ?? ""));
    } catch (error) {
      fill(body, notice("bad", `${sentence(error)} Close this and open it to try again.`));
    }
  }
  return details;
}
