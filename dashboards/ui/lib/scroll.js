// Keeps how far a page and its tables were scrolled in its entry of the browser's history. The browser cannot do so itself,
// since a page is drawn only when its data has come.

/** @typedef {{page: number, tables: [left: number, top: number][]}} Place */

const tables = () => [...document.querySelectorAll("main .scroll")];
let timer = 0;

export function savePlace() {
  // While a page loads, the one on the screen belongs to another entry.
  if (!document.querySelector("main[aria-busy=false]")) return;
  /** @type {Place} */
  const place = { page: scrollY, tables: tables().map((table) => [table.scrollLeft, table.scrollTop]) };
  history.replaceState({ ...history.state, place }, "");
}

export function restorePlace() {
  /** @type {Place | undefined} */
  const place = history.state?.place;
  for (const [i, table] of tables().entries()) table.scrollTo(...(place?.tables[i] ?? [0, 0]));
  scrollTo(0, place?.page ?? 0);
}

history.scrollRestoration = "manual";
addEventListener(
  "scroll",
  () => {
    // Browsers limit how often an entry may be replaced.
    clearTimeout(timer);
    timer = setTimeout(savePlace, 200);
  },
  { capture: true, passive: true },
);
