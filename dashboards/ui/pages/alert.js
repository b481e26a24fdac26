import { ApiError, ask, numberIn } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amount, figureLabel, ownChange, stepTone } from "../lib/figures.js";
import { kindOf } from "../lib/format.js";
import { machineLink, seriesHref } from "../lib/links.js";
import { mayAct } from "../lib/session.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { badge, card, command, commitLabel, facts, footnote, pageHead, sideBySide, sqlButton, when } from "../lib/widgets.js";
import { changeAlert, stepCounts } from "../parts/alert-summary.js";

/** @type {Page} */
export async function alertPage({ key }) {
  const id = numberIn(key, "alert");
  const [{ rows }, steps] = await Promise.all([ask("alerts", { alert: id, limit: "1" }), ask("alert-steps", { alert: id })]);
  const [alert] = rows;
  if (!alert) throw new ApiError(404, `there is no alert ${id}`);
  const withdrawn = empty(
    "No steps are left",
    "Later results, an excluded run or a bad canary showed that they did not last. Nothing needs doing.",
  );
  return [
    pageHead([`Alert ${id} `, badge(alert.state, alert.state === "open" ? "bad" : "neutral")], stepCounts(alert)),
    sideBySide(
      card(
        "What happened",
        facts([
          ["Likelier cause", alert.cause],
          ["Evidence", alert.reason],
          ["Project", alert.project],
          ["Branch", alert.branch],
          ["Commit", [commitLabel(alert.commit_sha), " ", when(alert.commit_time)]],
          ["Range", alert.good_commit && [commitLabel(alert.good_commit), " to ", commitLabel(alert.bad_commit)]],
          ["Acknowledged", alert.acknowledged_by && [when(alert.acknowledged_at), " by ", alert.acknowledged_by]],
          ["Note", alert.note],
        ]),
      ),
      card(
        "What to do",
        footnote(
          alert.bisect_command
            ? "Find the commit, from the project's repository:"
            : "There is no range of commits to bisect. Look at the machine's page.",
        ),
        alert.bisect_command && command(alert.bisect_command),
        acknowledgement(alert),
      ),
    ),
    card({ title: "Steps", aside: sqlButton(steps) }, steps.rows.length ? stepTable(steps.rows, alert.branch ?? "*") : withdrawn),
  ];
}

/** @param {Rows["alerts"]} alert */
function acknowledgement(alert) {
  if (alert.state === "withdrawn") return null;
  if (!mayAct()) return footnote("To acknowledge or reopen it, sign in with a ci or admin token.");
  const open = alert.state === "open";
  const note = h("input", { id: "note", maxlength: 2000 });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    changeAlert(alert, open ? "acknowledge" : "reopen", note.value);
  }
  const button = h("button", { id: "acknowledge", type: "submit" }, open ? "Acknowledge" : "Reopen");
  return h("form", { class: "search", onsubmit: submit }, open && h("label", {}, "Note", note), button);
}

/**
 * @param {Rows["alert-steps"][]} steps
 * @param {string} branch
 */
function stepTable(steps, branch) {
  return table("Steps", steps, [
    { head: "Benchmark", cell: (step) => h("a", { href: seriesHref(step, branch) }, step.name), kind: "text" },
    { head: "Figure", cell: (step) => figureLabel(step.figure), kind: "text" },
    { head: "Change", cell: (step) => badge(ownChange(step), stepTone(step)), kind: "number" },
    { head: "Before", cell: (step) => amount(step.before_value, step.unit), kind: "number minor" },
    { head: "After", cell: (step) => amount(step.after_value, step.unit), kind: "number minor" },
    { head: "Machine", cell: (step) => machineLink(step.machine) },
    { head: "Variant", cell: (step) => `${kindOf(step)} ${step.backend} ${step.settings ?? ""}` },
  ]);
}
