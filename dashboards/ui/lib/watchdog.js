// Tells the reader when the farm takes requests and does not answer them.

import { fill, h, required } from "./dom.js";

const warnAfterSeconds = 8;
/** Longer than a query may take under the default --sql-timeout, with its wait for a slot. */
const giveUpAfterSeconds = 75;

/** @type {Set<AbortController>} */
const late = new Set();

function showLateness() {
  const banner = required(document.getElementById("lateness"));
  if (banner.hasChildNodes() === late.size > 0) return;
  fill(
    banner,
    late.size > 0 && h("p", { class: "notice warning" }, "The farm is not answering. What you see may be out of date."),
  );
}

/**
 * Runs a request, whose signal aborts if the answer never comes.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} request
 */
export async function watched(request) {
  const limit = new AbortController();
  const timers = [
    setTimeout(() => {
      late.add(limit);
      showLateness();
    }, warnAfterSeconds * 1000),
    setTimeout(() => limit.abort(), giveUpAfterSeconds * 1000),
  ];
  try {
    return await request(limit.signal);
  } finally {
    for (const timer of timers) clearTimeout(timer);
    late.delete(limit);
    showLateness();
  }
}
