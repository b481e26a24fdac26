import { ApiError, act, ask } from "../lib/api.js";
import { commitLine } from "../lib/commits.js";
import { h } from "../lib/dom.js";
import { amount, figureLabel } from "../lib/figures.js";
import { choice, filterBar } from "../lib/filters.js";
import { day, kindOf, shortCommit } from "../lib/format.js";
import { historyHref, machineLink, resultLink, runLink } from "../lib/links.js";
import { distinct, sum } from "../lib/lists.js";
import { refine, refined } from "../lib/navigation.js";
import { empty, sentence } from "../lib/states.js";
import { table } from "../lib/table.js";
import { badge, card, command, footnote, muted, notice, pageHead, sqlButton, toneOf } from "../lib/widgets.js";
import { intervalPlot, ownDifferences, reachOf } from "../parts/interval.js";

const mostComparisons = 1000;
// The limit on branches, and on commits, in the query diff-names.
const mostSuggested = 100;

/** @type {Page} */
export async function diffPage({ query }) {
  const subtitle = "The stored results of two commits, branches or machines side by side, worst first.";
  const { rows: suites } = await ask("suites");
  const projects = distinct(suites.map(({ project }) => project));
  const suite = query.get("suite") ?? "";
  const project = query.get("project") ?? suites.find((row) => row.suite === suite)?.project ?? projects[0];
  if (!project) {
    const advice = "Run a suite at two commits, or on two machines.";
    return [pageHead("Diff", subtitle), card("Changes", empty("Nothing to compare yet", advice, "kfarm run kfarm.yaml"))];
  }
  const [{ rows: names }, answer] = await Promise.all([ask("diff-names", { project, suite }), diffOf(query, project)]);
  const machines = names.filter(({ kind }) => kind === "machine").map(({ name }) => name);
  const ownSuites = suites.filter((row) => row.project === project).map((row) => row.suite);
  const isDiff = answer && !(answer instanceof ApiError);
  const betweenMachines = isDiff && answer.base.startsWith("machine ");
  const machine = query.get("machine") ?? "";
  return [
    pageHead("Diff", subtitle, isDiff && sqlButton(answer)),
    filterBar(
      choice("Project", "project", project, projects, { suite: "", machine: "" }),
      choice("Suite", "suite", suite, [["", "all"], ...ownSuites], { project }),
      !betweenMachines && choice("Machine", "machine", machine, [["", "all"], ...machines]),
    ),
    sidesForm(query, project, names, Boolean(betweenMachines)),
    ["branch", "commit"].some((kind) => names.filter((row) => row.kind === kind).length >= mostSuggested) &&
      footnote(`Only the latest ${mostSuggested} branches and commits are suggested. Any other can be typed.`),
    answer instanceof ApiError && notice("warning", sentence(answer)),
    isDiff && findings(answer, query.get("outcome")),
    !answer && card("Changes", empty("Name two sides", "Each is a commit's hash, a branch or a machine, or run:NUMBER.")),
  ];
}

/**
 * A name that the farm does not know is told beside the form that mends it.
 * @param {URLSearchParams} query
 * @param {string} project
 */
async function diffOf(query, project) {
  const [base, head, at, suite, search] = ["base", "head", "at", "suite", "search"].map((name) => query.get(name) || undefined);
  if (!base || !head) return null;
  const request = {
    project,
    suite,
    base: { name: base },
    head: { name: head },
    at: at && { name: at },
    machines: query.getAll("machine"),
    filter: search && { cases: [`*${search}*`] },
    outcome: query.get("outcome") || undefined,
    limit: mostComparisons,
  };
  try {
    return /** @type {Diff} */ (await act("/diffs", request));
  } catch (error) {
    if (error instanceof ApiError && [404, 422].includes(error.status)) return error;
    throw error;
  }
}

/**
 * @param {URLSearchParams} query
 * @param {string} project
 * @param {Rows["diff-names"][]} names
 * @param {boolean} betweenMachines
 */
function sidesForm(query, project, names, betweenMachines) {
  /**
   * @param {string} name
   * @param {string} placeholder
   */
  const field = (name, placeholder, list = "diff-names") =>
    h("input", {
      id: `diff-${name}`,
      value: query.get(name),
      placeholder,
      list,
      maxlength: 300,
      autocomplete: "off",
      spellcheck: "false",
    });
  const [base, head] = [field("base", "Commit, branch or machine"), field("head", "Commit, branch or machine")];
  const [at, search] = [field("at", "The last that both ran"), field("search", "Part of a name", "")];
  base.required = head.required = true;
  /** @param {HTMLInputElement[]} sides */
  function show(...sides) {
    const [first = "", second = ""] = sides.map(({ value }) => value.trim());
    refine({ project, base: first, head: second, at: at.value.trim(), search: search.value.trim(), outcome: "" });
  }
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    show(base, head);
  }
  const options = names.map(({ name, kind }) => h("option", { value: kind === "commit" ? shortCommit(name) : name }, kind));
  return h(
    "form",
    { class: "filters", onsubmit: submit },
    h("label", {}, "Base", base),
    h("label", {}, "Head", head),
    (betweenMachines || at.value) && h("label", {}, "At commit", at),
    h("label", {}, "Benchmark", search),
    h("button", { id: "diff-show", type: "submit", class: "primary" }, "Show"),
    h("button", { id: "diff-swap", type: "button", onclick: () => show(head, base) }, "Swap"),
    h("datalist", { id: "diff-names" }, options),
  );
}

/**
 * @param {Diff} diff
 * @param {string | null} only The one outcome that is listed.
 */
function findings(diff, only) {
  const { project, suites, comparisons, counts } = diff;
  const settling = suites.flatMap(({ settle }) => settle ?? []);
  const total = sum(counts.filter(({ outcome }) => !only || outcome === only).map(({ count }) => count));
  const badges = counts.map(({ outcome, count }) => [
    h("a", { href: refined({ outcome }) }, badge(`${count} ${outcome}`, toneOf(outcome))),
    " ",
  ]);
  // What is true of every compared figure, as of two machines' chips, is said once.
  const remarks = distinct(comparisons.filter(({ ratio }) => ratio !== null).map(({ reason }) => reason));
  const shared = remarks.length === 1 ? remarks[0] : undefined;
  /** @param {DiffSide | null} side */
  const sideCell = (side) =>
    side
      ? [
          commitLine(project, side.commit),
          muted(` measured ${day(side.measured_at)}`),
          side.runs.slice(-3).map((id) => [" ", runLink(id)]),
        ]
      : muted("no results");
  return [
    notice("warning", diff.evidence),
    diff.notes?.map((note) => notice("neutral", sentence(note))),
    h(
      "details",
      { class: "card", open: suites.length < 3 },
      h("summary", {}, settling.length ? "The two sides, and how to settle it" : "The two sides"),
      table("Sides", suites, [
        { head: "Suite", cell: ({ suite }) => suite },
        { head: "Base", cell: ({ base }) => sideCell(base), kind: "text" },
        { head: "Head", cell: ({ head }) => sideCell(head), kind: "text" },
      ]),
      settling.length > 0 && [
        footnote("In a checkout, compare measures both commits in turns and gives a verdict:"),
        settling.map(command),
      ],
    ),
    card(
      {
        title: [`${sentence(diff.head).slice(0, -1)} against ${diff.base} `, badges],
        aside: only && h("a", { href: refined({ outcome: "" }) }, `Only ${only}: show all`),
      },
      shared && footnote(sentence(shared)),
      comparisons.length
        ? changeTable(diff, shared)
        : empty("No changes", only ? "None has this outcome." : "Both sides have only right answers without a figure."),
      footnote("The dot is the change, and the line how far runs of the benchmark have differed by themselves; right is worse."),
      total > comparisons.length &&
        footnote(`These are the worst ${comparisons.length} of ${total}. Choose an outcome above, or filter, to find others.`),
    ),
  ];
}

/**
 * @param {Diff} diff
 * @param {string | undefined} shared A reason that stands above the table.
 */
function changeTable({ project, suites, comparisons }, shared) {
  const reach = reachOf(comparisons);
  const timesOnly = comparisons.every(({ figure }) => !figure || figure === "seconds");
  /**
   * @param {DiffComparison} row
   * @param {"base" | "head"} side
   */
  function value(row, side) {
    const id = row[`${side}_result_id`];
    return id ? resultLink({ result_id: id }, amount(row[`${side}_value`], row.unit ?? null) || row[`${side}_status`]) : null;
  }
  return table("Changes", comparisons, [
    {
      head: "Benchmark",
      cell: (row) => [
        suites.length > 1 && muted(`${row.suite} `),
        h(
          "a",
          { href: historyHref({ ...row, project }, { variant: row.variant, dtype: row.dtype, backend: row.backend }) },
          row.name,
        ),
        muted(` ${kindOf(row)} ${row.settings ?? ""}`.trimEnd()),
        row.reason && row.reason !== shared && h("p", { class: "muted" }, row.reason),
      ],
      kind: "text name",
    },
    { head: "Figure", cell: (row) => !timesOnly && row.figure && figureLabel(row.figure), kind: "text" },
    { head: "Change", cell: (row) => badge(row.outcome) },
    { head: timesOnly ? "Time" : "By", cell: (row) => ownDifferences(row, row.ratio), kind: "number" },
    { head: "Interval", cell: (row) => intervalPlot(row, reach), kind: "grow minor" },
    { head: "From, to", cell: (row) => ownDifferences(row, row.ratio_low, row.ratio_high), kind: "number minor" },
    { head: "Base", cell: (row) => value(row, "base"), kind: "number minor" },
    { head: "Head", cell: (row) => value(row, "head"), kind: "number minor" },
    {
      head: "On",
      cell: (row) => [!(row.base_machine && row.head_status) && machineLink(row.machine), muted(` ${row.backend}`)],
      kind: "minor",
    },
  ]);
}
