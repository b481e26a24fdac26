// Figures as text. A figure that does not apply is empty.

const threeDigits = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const upToFourDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/**
 * @param {(x: number) => string} format
 * @returns {(x: number | null | undefined) => string}
 */
const optional = (format) => (x) => (typeof x === "number" ? format(x) : "");

/**
 * @param {number} x
 * @param {string[]} units Each a thousand times the one before.
 * @param {Intl.NumberFormat} digits
 */
function scaled(x, units, digits) {
  // 999.7 rounds up into the next unit.
  const step = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(x * 1.0005) / 3)));
  return `${digits.format(x / 1000 ** step)} ${units[step]}`;
}

const timeUnits = ["ns", "µs", "ms", "s"];

export const figure = optional((x) => (x > 0 && x < 1e-4 ? x.toExponential(1) : threeDigits.format(x)));
export const whole = optional((x) => Math.round(x).toLocaleString("en"));
export const plain = optional((x) => upToFourDigits.format(x));
export const duration = optional((seconds) => scaled(seconds * 1e9, timeUnits, threeDigits));
/** For an axis, whose round numbers need no padding and whose close ones need a fourth digit. */
export const plainDuration = optional((seconds) => (seconds ? scaled(seconds * 1e9, timeUnits, upToFourDigits) : "0"));
export const flops = optional((x) =>
  scaled(Number(x.toPrecision(3)), ["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"], upToFourDigits),
);
export const bytes = optional((x) => scaled(Number(x.toPrecision(3)), ["B", "kB", "MB", "GB", "TB"], upToFourDigits));
export const percent = optional((x) => `${x.toFixed(1)}%`);
export const share = optional((x) => percent(100 * x));
export const scientific = optional((x) => (x === 0 ? "0" : x.toExponential(1)));
export const times = optional((ratio) => `${threeDigits.format(ratio)}×`);
/** A ratio as a change: 1.1 is +10.0%. */
export const difference = optional((ratio) => {
  const size = Math.abs(ratio - 1);
  return (size < 0.0005 ? "" : ratio < 1 ? "−" : "+") + share(size);
});

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {{variant?: string, dtype?: string}} job What a user's program is filed under by default says nothing. */
export function kindOf({ variant, dtype }) {
  return [variant !== "default" && variant, dtype !== "none" && dtype].filter(Boolean).join(" ");
}

/** @param {string | null | undefined} commit A hash is shortened, and a tag is not. */
export function shortCommit(commit) {
  return commit?.replace(/^([0-9a-f]{7})[0-9a-f]{5,}$/, "$1") ?? "";
}

/** @param {string | number} time */
export function day(time) {
  return new Date(time).toLocaleDateString("en", { year: "numeric", month: "short", day: "numeric" });
}

/** @param {string | number} time */
export function moment(time) {
  return `${day(time)}, ${new Date(time).toLocaleTimeString("en", { timeStyle: "short", hourCycle: "h23" })}`;
}

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 36 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (seconds > 14 * 86400 || seconds < -60) return day(time);
  return seconds < 60 ? "just now" : `${span(seconds)} ago`;
}

/** @param {string} word One argument of a command that a person may paste into a shell. */
export function shellWord(word) {
  return /^[\w./,:=@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
