// The band in which a series' ordinary results fall.

import { median } from "../lib/lists.js";

const windowSize = 21;
const fewestPoints = 5;
/** Makes the median difference of two normal values an estimate of their standard deviation. */
const normalScale = 1.4826 / Math.SQRT2;

/**
 * The running median, with two robust standard deviations on each side. It does not average across a step.
 * @param {{x: number, y: number}[]} points In order, and above 0.
 * @param {Set<number>} steps The x of the first point after each step.
 * @returns {BandPoint[]}
 */
export function noiseBand(points, steps) {
  if (points.length < fewestPoints) return [];
  // Differences of neighbours see the noise, but hardly the steps, drift or spikes.
  const jumps = points.slice(1).map(({ y }, i) => Math.abs(Math.log(y / (points[i]?.y ?? y))));
  const width = Math.exp(2 * normalScale * median(jumps));
  const starts = points.flatMap(({ x }, i) => (i === 0 || steps.has(x) ? [i] : []));
  return starts.flatMap((start, n) => {
    const level = points.slice(start, starts[n + 1]);
    return level.map(({ x }, i) => {
      // The window keeps its size at the ends, where a smaller one would follow a burst of spikes.
      const first = Math.max(0, Math.min(i - Math.floor(windowSize / 2), level.length - windowSize));
      const middle = median(level.slice(first, first + windowSize).map(({ y }) => y));
      return { x, low: middle / width, middle, high: middle * width };
    });
  });
}
