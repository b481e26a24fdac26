// One alert in a few lines, with what can be done about it.

import { act } from "../lib/api.js";
import { commitLine } from "../lib/commits.js";
import { announce, h } from "../lib/dom.js";
import { stepTone, stepWords } from "../lib/figures.js";
import { suiteName } from "../lib/filters.js";
import { count, kindOf } from "../lib/format.js";
import { machineLink, stepHref } from "../lib/links.js";
import { reload } from "../lib/navigation.js";
import { mayAct } from "../lib/session.js";
import { sentence } from "../lib/states.js";
import { badge, copyButton, muted, when } from "../lib/widgets.js";

/**
 * @param {Rows["alerts"]} alert
 * @param {"acknowledge" | "reopen"} verb
 * @param {string} [note]
 */
export async function changeAlert(alert, verb, note) {
  try {
    await act(`/alerts/${alert.alert_id}/${verb}`, note ? { note } : undefined);
    announce(`Alert ${alert.alert_id} is ${verb === "reopen" ? "open again" : "acknowledged"}.`);
    reload();
  } catch (error) {
    announce(sentence(error));
  }
}

/** @param {Rows["alerts"]} alert */
export function stepCounts({ slower, faster }) {
  return [slower && `${count(slower, "figure")} worse`, faster && `${count(faster, "figure")} better`].filter(Boolean).join(", ");
}

/** @param {Rows["alerts"]} alert */
function summary(alert) {
  const details = [
    h("a", { href: `/alerts/${alert.alert_id}` }, `Alert ${alert.alert_id}`),
    stepCounts(alert),
    suiteName(alert),
    alert.branch,
    commitLine(alert.project, alert.commit_sha),
    when(alert.commit_time),
    alert.state === "withdrawn" && "withdrawn",
    alert.acknowledged_by && [`acknowledged by ${alert.acknowledged_by}`, alert.note && `: ${alert.note}`],
  ].filter(Boolean);
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h(
        "p",
        {},
        badge(stepWords(alert), stepTone(alert)),
        " ",
        h("a", { class: "strong", href: stepHref(alert, alert.branch) }, alert.name),
        muted(" ", kindOf(alert), " on "),
        machineLink(alert.machine),
      ),
      h("p", {}, h("strong", {}, `Likelier cause: ${alert.cause}. `), sentence(alert.reason)),
      alert.found && h("p", {}, h("strong", {}, "Found among its steps: "), alert.found),
      h(
        "p",
        { class: "muted" },
        details.map((detail, i) => [i > 0 && " · ", detail]),
      ),
    ),
    h(
      "div",
      { class: "actions" },
      alert.bisect_command && copyButton("Copy bisect", alert.bisect_command),
      alert.state === "open" &&
        mayAct() &&
        h("button", { type: "button", onclick: () => changeAlert(alert, "acknowledge") }, "Acknowledge"),
    ),
  );
}

/** @param {Rows["alerts"][]} alerts */
export const alertList = (alerts) => h("ul", { class: "alerts" }, alerts.map(summary));
