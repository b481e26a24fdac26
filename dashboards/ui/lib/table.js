// Tables of rows.

import { h } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} head
 * @property {(row: Row) => Child} cell
 * @property {string} [kind] Classes: "number", "text" (wraps), "name", "grow", and "minor" (left out on a narrow screen).
 */

/**
 * Leaves out a column that is empty in every row.
 * @template Row
 * @param {string} label
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {(row: Row) => Child} [headingOf] What to put above a row that starts a group.
 */
export function table(label, rows, columns, headingOf) {
  const used = columns
    .map((column) => ({ ...column, cells: rows.map(column.cell) }))
    .filter(({ cells }) => cells.some((cell) => cell || cell === 0));
  const head = used.map(({ head, kind }) => h("th", { scope: "col", class: kind }, head));
  const body = rows.map((row, i) => {
    const heading = headingOf?.(row);
    const cells = used.map(({ cells, kind }) => h("td", { class: kind }, cells[i]));
    return [heading && h("tr", { class: "group" }, h("th", { colspan: used.length }, heading)), h("tr", {}, cells)];
  });
  return scrolling(label, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/**
 * Lets a wide table scroll by itself, by keyboard too.
 * @param {string} label
 * @param {HTMLTableElement} element
 */
export function scrolling(label, element) {
  return h("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0 }, element);
}
