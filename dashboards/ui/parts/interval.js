// A change and its interval, as text and drawn to one scale.

import { h } from "../lib/dom.js";
import { difference } from "../lib/format.js";
import { toneOf } from "../lib/widgets.js";

/** @typedef {{ratio: Figure, ratio_low: Figure, ratio_high: Figure, min_effect: number, change: string}} Interval */

/**
 * The logarithm of the ratio at the right end of the scale.
 * @param {Interval[]} rows
 */
export function reachOf(rows) {
  /** @param {number | null} ratio */
  const size = (ratio) => Math.abs(Math.log(ratio ?? 1));
  const largest = Math.max(0.01, ...rows.map((row) => Math.max(2 * row.min_effect, size(row.ratio))));
  const widest = Math.max(...rows.flatMap((row) => [size(row.ratio_low), size(row.ratio_high)]));
  // One wild interval must not shrink all the others, so it runs off the ends.
  return 1.05 * Math.max(largest, Math.min(widest, 3 * largest));
}

/**
 * Ratios of costs as changes in the figure's own value, the lowest first.
 * @param {{better?: Words}} row
 * @param {Figure[]} ratios
 */
export function ownDifferences({ better }, ...ratios) {
  const own = ratios.flatMap((ratio) => (ratio === null ? [] : [better === "higher" ? 1 / ratio : ratio]));
  return own
    .sort((a, b) => a - b)
    .map(difference)
    .join(", ");
}

/**
 * @param {Interval} row
 * @param {number} reach The logarithm of the ratio at the right end.
 */
export function intervalPlot({ ratio, ratio_low, ratio_high, min_effect, change }, reach) {
  if (ratio === null) return null;
  /** @param {number} x */
  const position = (x) => Math.max(0, Math.min(100, 50 + (50 * Math.log(x)) / reach));
  /**
   * @param {string} kind
   * @param {number} from
   * @param {number} to
   */
  const stretch = (kind, from, to) =>
    h("span", { class: kind, style: { left: `${position(from)}%`, width: `${position(to) - position(from)}%` } });
  return h(
    "span",
    { class: `interval ${toneOf(change)}`, "aria-hidden": "true" },
    stretch("zone", 1 / (1 + min_effect), 1 + min_effect),
    stretch("zero", 1, 1),
    ratio_low !== null && ratio_high !== null && stretch("range", ratio_low, ratio_high),
    stretch("estimate", ratio, ratio),
  );
}
