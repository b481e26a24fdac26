// Which series of a benchmark the address asks for, and the controls that change it.

import { h } from "../lib/dom.js";
import { choice, menu } from "../lib/filters.js";
import { distinct, groups, naturally } from "../lib/lists.js";
import { refine } from "../lib/navigation.js";
import { paletteSize } from "../lib/theme.js";

/** @typedef {Rows["benchmark-series"]} Series */
/** @typedef {ReturnType<typeof select>} Selection */

/** In the address, since a filter that is left out takes its default. */
const all = "*";

/**
 * @param {URLSearchParams} query
 * @param {Series[]} every
 */
export function select(query, every) {
  const usual = every.find(({ variant }) => variant === "tuned") ?? every[0];
  const variant = query.get("variant") ?? usual?.variant ?? all;
  const dtypes = every.filter((series) => variant === all || series.variant === variant).map(({ dtype }) => dtype);
  const dtype = query.get("dtype") ?? (dtypes.includes("f32") ? "f32" : dtypes[0]) ?? all;
  const ofKind = every.filter((series) => [all, series.variant].includes(variant) && [all, series.dtype].includes(dtype));
  const machines = query.getAll("machine");
  /** @param {Series} series */
  const isTicked = ({ machine }) => machines.length === 0 || machines.includes(machine);
  const backend = query.get("backend") ?? usualBackend(ofKind.filter(isTicked));
  /** @type {Record<string, string>} */
  const filters = Object.fromEntries(Object.entries({ variant, dtype, backend }).filter(([, value]) => value !== all));
  const fitting = ofKind
    .filter((series) => [all, series.backend].includes(backend))
    .sort((a, b) => naturally(a.machine, b.machine));

  const wanted = fitting.filter(isTicked);
  // Where not all fit, one series of each chip comes before a second of any.
  const byChip = groups(wanted, ({ chip, backend }) => [chip, backend]).flatMap((alike) =>
    alike.map((series, turn) => ({ series, turn })),
  );
  const admitted = new Set(
    byChip
      .sort((a, b) => a.turn - b.turn)
      .slice(0, paletteSize)
      .map(({ series }) => series),
  );
  const shown = wanted.filter((series) => admitted.has(series));
  if (shown.length < fitting.length) filters.series = shown.map(({ series_id }) => series_id).join();

  const hasMainline = shown.some(({ mainline }) => mainline);
  const branch = query.get("branch") ?? (hasMainline ? "" : all);
  if (branch === "") filters.mainline = "true";
  else if (branch !== all) filters.branch = branch;
  return {
    variant,
    dtype,
    backend,
    branch,
    hasMainline,
    machines,
    fitting,
    shown,
    leftOut: wanted.length - shown.length,
    filters,
  };
}

/**
 * Back ends differ too much to share a chart unasked, so this takes the accelerator that most machines have.
 * @param {Series[]} candidates
 */
function usualBackend(candidates) {
  const backends = groups(candidates, ({ backend }) => backend)
    .sort((a, b) => b.length - a.length)
    .map(([{ backend }]) => backend);
  return backends.find((name) => name !== "cpu") ?? backends[0] ?? all;
}

/**
 * @param {Selection} selection
 * @param {Series[]} every
 * @param {string[]} branches
 */
export function selectionControls(selection, every, branches) {
  /**
   * @param {string} label
   * @param {"variant" | "dtype" | "backend"} key
   */
  function narrowing(label, key) {
    const values = distinct(every.map((series) => series[key])).sort();
    const moot = values.length === 1 && [all, values[0]].includes(selection[key]);
    // Another back end has other machines.
    return !moot && choice(label, key, selection[key], [...values, [all, "all"]], key === "backend" ? { machine: "" } : {});
  }
  const lines = [
    ...(selection.hasMainline ? [""] : []),
    all,
    ...distinct([...branches, selection.branch]).filter((name) => name && name !== all),
  ];
  /** @param {string} branch */
  const labelOf = (branch) => (branch === "" ? "main line" : branch === all ? "all" : branch);
  return [
    narrowing("Variant", "variant"),
    narrowing("Data type", "dtype"),
    narrowing("Back end", "backend"),
    lines.length > 1 &&
      menu(
        "Branch",
        lines.map((branch) => ({ label: labelOf(branch), chosen: branch === selection.branch, changes: { branch } })),
      ),
  ];
}

/** @param {Selection} selection */
export function machinePicker({ fitting, shown, machines }) {
  const names = distinct(fitting.map(({ machine }) => machine));
  if (names.length < 2 && machines.every((name) => names.includes(name))) return null;
  const ticked = machines.length ? machines : distinct(shown.map(({ machine }) => machine));
  const boxes = distinct([...names, ...machines]).map((name, i) => {
    const checked = ticked.includes(name);
    const toggle = () => refine({ machine: checked ? ticked.filter((other) => other !== name) : [...ticked, name] });
    return h("label", {}, h("input", { id: `machine-${i}`, type: "checkbox", checked, onchange: toggle }), name);
  });
  const reset = h("button", { id: "all-machines", type: "button", onclick: () => refine({ machine: [] }) }, "All");
  return h("fieldset", { class: "picker" }, h("legend", {}, "Machines"), boxes, machines.length > 0 && reset);
}
