// Addresses of pages, and links to them. Users' text enters an address only escaped.

import { h } from "./dom.js";

/** @param {number} id */
export const resultHref = (id) => `/results/${id}`;

/**
 * @param {{project: string, suite: string, name: string}} benchmark
 * @param {Record<string, string>} filters
 */
export function historyHref({ project, suite, name }, filters = {}) {
  return `/history?${new URLSearchParams({ project, suite, name, ...filters })}`;
}

/**
 * @param {JobId & {project: string, suite: string, machine: string, figure?: Words}} series
 * @param {string | null} [branch] The default is the main line.
 * @param {Record<string, string>} more
 */
export function seriesHref(series, branch, more = {}) {
  const { variant, dtype, backend, machine, figure } = series;
  // A time is drawn as the history page sees fit.
  const metric = figure && figure !== "seconds" && { metric: figure };
  return historyHref(series, { variant, dtype, backend, machine, ...(branch && { branch }), ...metric, ...more });
}

/**
 * The history around a step, however old that is.
 * @param {Parameters<typeof seriesHref>[0] & {result_id: number | null}} step
 * @param {string | null} branch
 */
export const stepHref = (step, branch) =>
  seriesHref(step, branch ?? "*", step.result_id ? { around: String(step.result_id) } : {});

/** @param {number} id */
export const runLink = (id) => h("a", { href: `/runs/${id}` }, `#${id}`);

/** @param {string} name */
export const machineLink = (name) => h("a", { href: `/machines/${encodeURIComponent(name)}` }, name);

/**
 * @param {{result_id: number}} result
 * @param {Child} label
 */
export const resultLink = (result, label) => h("a", { href: resultHref(result.result_id) }, label);
