// Small operations on arrays.

/**
 * Groups in order of first appearance.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => unknown} keyOf Keys are compared as JSON.
 * @returns {[T, ...T[]][]}
 */
export function groups(items, keyOf) {
  return /** @type {[T, ...T[]][]} */ ([...Map.groupBy(items, (item) => JSON.stringify(keyOf(item))).values()]);
}

/**
 * @template T
 * @param {T[]} items
 */
export function distinct(items) {
  return [...new Set(items)];
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * @param {number[]} values
 * @param {number} share From 0 to 1.
 */
export function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const position = share * (sorted.length - 1);
  const [below = NaN, above = below] = sorted.slice(Math.floor(position));
  return below + (above - below) * (position % 1);
}

/** @param {number[]} values */
export function median(values) {
  return quantile(values, 0.5);
}

/**
 * @param {number[]} values Any number of them, which a spread into Math.min does not allow.
 * @returns {[number, number]}
 */
export function extent(values) {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/** Orders text with the numbers in it by value, so that mac-2 is before mac-10. */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;
