import { ApiError, ask, numberIn } from "../lib/api.js";
import { commitLine, commitRange } from "../lib/commits.js";
import { h } from "../lib/dom.js";
import { amount, figureLabel, ownChange, stepTone } from "../lib/figures.js";
import { kindOf } from "../lib/format.js";
import { machineLink, stepHref } from "../lib/links.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { badge, card, command, facts, footnote, pageHead, sideBySide, sqlButton, when } from "../lib/widgets.js";
import { alertChart } from "../parts/alert-chart.js";
import { notesCard } from "../parts/alert-notes.js";
import { stepCounts } from "../parts/alert-summary.js";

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
    await alertChart(alert, steps.rows),
    sideBySide(
      card(
        "What happened",
        facts([
          ["Likelier cause", alert.cause],
          ["Evidence", alert.reason],
          ["Project", alert.project],
          ["Branch", alert.branch],
          ["Commit", commitLine(alert.project, alert.commit_sha)],
          ["Date", when(alert.commit_time)],
          ["Range", commitRange(alert.project, alert)],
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
      ),
      await notesCard(alert),
    ),
    card(
      { title: "Steps", aside: sqlButton(steps) },
      steps.rows.length ? stepTable(steps.rows, alert.branch) : withdrawn,
      steps.rows.length > 0 &&
        steps.rows.length < alert.slower + alert.faster &&
        footnote(`These are the ${steps.rows.length} largest. "kfarm changes show ${id}" lists more.`),
    ),
  ];
}

/**
 * @param {Rows["alert-steps"][]} steps
 * @param {Words} branch
 */
function stepTable(steps, branch) {
  return table("Steps", steps, [
    { head: "Benchmark", cell: (step) => h("a", { href: stepHref(step, branch) }, step.name), kind: "text" },
    { head: "Figure", cell: (step) => figureLabel(step.figure), kind: "text minor" },
    { head: "Change", cell: (step) => badge(ownChange(step), stepTone(step)), kind: "number" },
    { head: "Before", cell: (step) => amount(step.before_value, step.unit), kind: "number minor" },
    { head: "After", cell: (step) => amount(step.after_value, step.unit), kind: "number minor" },
    { head: "Range", cell: (step) => commitRange(step.project, step), kind: "minor" },
    { head: "Machine", cell: (step) => machineLink(step.machine) },
    { head: "Variant", cell: (step) => `${kindOf(step)} ${step.backend} ${step.settings ?? ""}`, kind: "minor" },
  ]);
}
