// The address is all the state that a page has, so every view can be bookmarked and shared.

import { savePlace } from "./scroll.js";
import { reachable } from "./shared.js";

/** @typedef {"new page" | "same page" | "return"} Arrival A return is by Back, Forward or loading the document. */

/** @type {(arrival: Arrival) => unknown} */
let show = () => {};
let visit = new AbortController();

/** @param {typeof show} listener */
export function onNavigate(listener) {
  show = listener;
  addEventListener("popstate", () => show("return"));
}

/** Ends the requests, timers and charts of the page before. */
export function beginVisit() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

/** Aborts when the present page is left. */
export function visitSignal() {
  return visit.signal;
}

export function reload() {
  show("same page");
}

/** @param {string} href */
export function go(href) {
  const address = reachable(href);
  if (!address) return;
  savePlace();
  history.pushState(null, "", address);
  show("new page");
}

/**
 * Changes parameters of the present page. An empty value removes one.
 * @param {Record<string, string | string[]>} changes
 */
export function refine(changes) {
  savePlace();
  history.pushState(history.state, "", refined(changes));
  reload();
}

/** @param {Record<string, string | string[]>} changes */
export function refined(changes) {
  const url = new URL(location.pathname + location.search, location.origin);
  for (const [name, values] of Object.entries(changes)) {
    url.searchParams.delete(name);
    for (const value of [values].flat()) if (value !== "") url.searchParams.append(name, value);
  }
  return url.pathname + url.search + location.hash;
}
