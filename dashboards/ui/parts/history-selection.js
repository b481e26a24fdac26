// Which series of a benchmark the address asks for, and the controls that change it.

import { h } from "../lib/dom.js";
import { choice, menu } from "../lib/filters.js";
import { kindOf } from "../lib/format.js";
import { distinct, groups, naturally } from "../lib/lists.js";
import { refine } from "../lib/navigation.js";
import { paletteSize } from "../lib/theme.js";
import { mostSeries } from "./timeline.js";

/** @typedef {Rows["benchmark-series"]} Series */
/** @typedef {ReturnType<typeof select>} Selection */

/** In the address, since a filter that is left out takes its default. */
const all = "*";

/**
 * @param {URLSearchParams} query
 * @param {Series[]} every
 * @param {number} [needed] A series that must not be crowded out.
 */
export function select(query, every, needed) {
  const usual = every.find(({ variant }) => variant === "tuned") ?? every[0];
  const variant = query.get("variant") ?? usual?.variant ?? all;
  const dtypes = every.filter((series) => variant === all || series.variant === variant).map(({ dtype }) => dtype);
  const dtype = query.get("dtype") ?? (dtypes.includes("f32") ? "f32" : dtypes[0]) ?? all;
  const ofKind = every.filter((series) => [all, series.variant].includes(variant) && [all, series.dtype].includes(dtype));
  const machines = query.getAll("machine");
  /** @param {Series} series */
  const isTicked = ({ machine }) => machines.length === 0 || machines.includes(machine);
  const backend = query.get("backend") ?? usualBackend(ofKind.filter(isTicked));
  const fitting = ofKind
    .filter((series) => [all, series.backend].includes(backend))
    .sort((a, b) => naturally(a.machine, b.machine));

  const wanted = fitting.filter(isTicked);
  const room = machines.length ? mostSeries : paletteSize;
  // Where not all fit, one series of each chip comes before a second of any.
  const byChip = groups(wanted, ({ chip, backend }) => [chip, backend]).flatMap((alike) =>
    alike.map((series, turn) => ({ series, turn: series.series_id === needed ? -1 : turn })),
  );
  const admitted = new Set(
    byChip
      .sort((a, b) => a.turn - b.turn)
      .slice(0, room)
      .map(({ series }) => series),
  );
  const shown = wanted.filter((series) => admitted.has(series));

  const leftOut = distinct(wanted.filter((series) => !admitted.has(series)).map(({ machine }) => machine));
  const unfit = machines.filter((name) => !wanted.some(({ machine }) => machine === name));
  const kind = [kindOf({ variant, dtype }), backend].join(" ").replaceAll(all, "").trim();
  const notes = [
    leftOut.length > 0 &&
      (machines.length
        ? `A chart has room for ${room} series, which leaves out some of ${listed(leftOut)}. Tick fewer machines, or filter further.`
        : `These are ${room} of ${wanted.length} series. Tick the machines that you want to see, such as ${listed(leftOut)}.`),
    unfit.length > 0 && `There is no ${kind} result of ${listed(unfit)}. Choose all back ends, variants or data types.`,
  ];

  const hasMainline = shown.some(({ mainline }) => mainline);
  const named = distinct(query.getAll("branch").filter(Boolean));
  const allBranches = named.includes(all) || (!hasMainline && named.length === 0);
  const branches = allBranches ? [] : named;
  /** The values of `mainline` to ask for. */
  const halves = [...(hasMainline ? [true] : []), ...(allBranches || branches.length ? [false] : [])];
  return { variant, dtype, backend, branches, allBranches, halves, hasMainline, machines, fitting, shown, notes };
}

/** @param {string[]} names */
const listed = (names) => names.slice(0, 30).join(", ") + (names.length > 30 ? ` and ${names.length - 30} more` : "");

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
  const chosen = selection.allBranches ? [all] : selection.branches;
  const choices = groups(
    [...(selection.hasMainline ? [[]] : []), [all], chosen, ...branches.map((name) => [name])],
    (names) => names,
  );
  /** @param {string[]} names */
  const labelOf = (names) => (names.length === 0 ? "main line" : names[0] === all ? "all" : names.join(", "));
  return [
    narrowing("Variant", "variant"),
    narrowing("Data type", "dtype"),
    narrowing("Back end", "backend"),
    choices.length > 1 &&
      menu(
        "Branch",
        choices.map(([names]) => ({
          label: labelOf(names),
          chosen: names.join() === chosen.join(),
          changes: { branch: names, around: "", zoom: "" },
        })),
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
