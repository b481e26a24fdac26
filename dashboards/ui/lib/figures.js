// Any figure of a result as text: its name, its value with its unit, and a step in it.

import { bytes, difference, duration, figure, share, whole } from "./format.js";

/** The figures that have a column of their own, in the order in which one becomes a result's main figure. */
export const ownFigures = new Map([
  ["seconds", "Time"],
  ["cycles", "Cycles"],
  ["tflops", "TFLOP/s"],
  ["gbps", "GB/s"],
]);

/** @param {string} name */
export const figureLabel = (name) => ownFigures.get(name) ?? name;

/**
 * @param {number | null | undefined} value
 * @param {string | null} unit
 */
export function amount(value, unit) {
  if (typeof value !== "number") return "";
  if (value > 0 && unit === "s") return duration(value);
  if (value > 0 && unit === "B") return bytes(value);
  return `${unit === "cycles" || value === 0 ? whole(value) : figure(value)} ${unit ?? ""}`.trim();
}

/**
 * The change in a figure's own value, which has no percentage from zero.
 * @param {Step} step
 */
export function ownChange({ before_value: before, after_value: after, unit }) {
  return before > 0 ? difference(after / before) : `to ${amount(after, unit)}`;
}

/**
 * A step in words that say whether it is for the worse.
 * @param {Step} step
 */
export function stepWords(step) {
  const { figure, before_value: before, after_value: after, change_pct } = step;
  if (figure === "seconds") return `${share(Math.abs(after / before - 1))} ${after < before ? "less" : "more"} time`;
  return `${figureLabel(figure)} ${ownChange(step)}, ${change_pct > 0 ? "worse" : "better"}`;
}

/** @param {Step} step */
export const stepTone = ({ change_pct }) => (change_pct > 0 ? "bad" : "good");
