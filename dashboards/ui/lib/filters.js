// Controls whose settings live in the address.

import { h } from "./dom.js";
import { refine } from "./navigation.js";

/** @param {Child[]} controls */
export const filterBar = (...controls) => h("div", { class: "filters" }, controls);

/**
 * A list to choose from.
 * @param {string} label
 * @param {{label: string, chosen: boolean, changes: Record<string, string | string[]>}[]} options
 */
export function menu(label, options) {
  const id = `filter-${label.toLowerCase().replaceAll(" ", "-")}`;
  const items = options.map((option) => h("option", { selected: option.chosen }, option.label));
  const select = h("select", { id }, items);
  select.addEventListener("change", () => refine(options[select.selectedIndex]?.changes ?? {}));
  return h("label", {}, label, select);
}

/**
 * A menu for one parameter. A value in the address that is not among the choices stays visible.
 * @param {string} label
 * @param {string} parameter
 * @param {string} chosen
 * @param {(string | [value: string, label: string])[]} choices
 * @param {Record<string, string>} also Further changes that any choice makes.
 */
export function choice(label, parameter, chosen, choices, also = {}) {
  const pairs = choices.map((item) => (typeof item === "string" ? [item, item] : item));
  if (!pairs.some(([value]) => value === chosen)) pairs.push([chosen, chosen]);
  return menu(
    label,
    pairs.map(([value = "", text = ""]) => ({ label: text, chosen: value === chosen, changes: { ...also, [parameter]: value } })),
  );
}

/** @param {{project: string, suite: string}} row */
export const suiteName = ({ project, suite }) => (project === suite ? suite : `${project} / ${suite}`);

/**
 * @param {Rows["suites"][]} suites
 * @param {{project: string, suite: string} | undefined} chosen
 * @param {string} [all] The label of a choice of no suite.
 */
export function suiteMenu(suites, chosen, all) {
  const options = suites.map(({ project, suite }) => ({
    label: suiteName({ project, suite }),
    chosen: project === chosen?.project && suite === chosen.suite,
    changes: { project, suite },
  }));
  if (chosen && !options.some((option) => option.chosen))
    options.push({ label: suiteName(chosen), chosen: true, changes: chosen });
  if (all) options.unshift({ label: all, chosen: !chosen, changes: { project: "", suite: "" } });
  return menu("Suite", options);
}

/**
 * The suite that the address names. Its project may be left out.
 * @param {URLSearchParams} query
 * @param {Rows["suites"][]} suites
 */
export function suiteIn(query, suites) {
  const suite = query.get("suite");
  if (!suite) return undefined;
  return { suite, project: query.get("project") ?? suites.find((row) => row.suite === suite)?.project ?? "" };
}

/**
 * Whether a row has every word of a filter, by the rule of the queries' `words`.
 * @param {string} search
 * @param {string[]} fields
 */
export function hasWords(search, ...fields) {
  const text = fields.join(" ").toLowerCase();
  return search.split(/\s+/).every((word) => text.includes(word.toLowerCase()));
}

/**
 * The filter of every list. Its text goes to a query as `words`.
 * @param {string} value
 * @param {string} placeholder
 */
export function searchBox(value, placeholder) {
  const input = h("input", { id: "filter-search", type: "search", value, placeholder, maxlength: 200 });
  /** @param {Event} event */
  function search(event) {
    event.preventDefault();
    refine({ search: input.value.trim(), before: "" });
  }
  return h(
    "form",
    { class: "search", role: "search", onsubmit: search },
    h("label", {}, "Filter", input),
    h("button", { id: "filter-apply", type: "submit" }, "Apply"),
  );
}
