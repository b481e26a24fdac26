// The address is all the state that a page has, so every view can be bookmarked and shared.

/** @typedef {"new page" | "same page"} Arrival */

/** @type {(arrival: Arrival) => unknown} */
let show = () => {};
let visit = new AbortController();

/** @param {typeof show} listener */
export function onNavigate(listener) {
  show = listener;
  addEventListener("popstate", reload);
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
  history.pushState(null, "", href);
  show("new page");
}

/**
 * Changes parameters of the present page. An empty value removes one.
 * @param {Record<string, string | string[]>} changes
 */
export function refine(changes) {
  history.pushState(null, "", refined(changes));
  reload();
}

/** @param {Record<string, string | string[]>} changes */
export function refined(changes) {
  const url = new URL(location.pathname + location.search, location.origin);
  for (const [name, values] of Object.entries(changes)) {
    url.searchParams.delete(name);
    for (const value of [values].flat()) if (value !== "") url.searchParams.append(name, value);
  }
  return url.pathname + url.search;
}
