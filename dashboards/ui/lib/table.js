// Tables of rows.

import { h } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} head
 * @property {(row: Row) => Child} cell
 * @property {string} [kind] Classes: "number", "text" (wraps), "name", and "grow". On a narrow screen, a "below"
 *   cell gets a line of its own under the row, and the "minor" ones share a line as text.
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
    const minor = cells.flatMap((cell, c) =>
      cell.matches(".minor") && cell.textContent ? [remark(`${used[c]?.head}: ${cell.textContent}`)] : [],
    );
    return [
      heading && h("tr", { class: "group" }, h("th", { colspan: used.length }, heading)),
      h("tr", { "data-minor": minor.join(" · ") || null }, cells),
    ];
  });
  const kept = head.filter((th) => !th.matches(".minor, .below")).length;
  const folding = kept < head.length ? { class: "folding", style: { "--columns": String(kept) } } : {};
  return scrolling(label, h("table", folding, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/** @param {string} text A short one is not broken across lines. */
const remark = (text) => (text.length < 30 ? text.replaceAll(" ", "\u00a0") : text);

/**
 * Lets a wide table scroll by itself, by keyboard too.
 * @param {string} label
 * @param {HTMLTableElement} element
 */
export function scrolling(label, element) {
  return h("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0 }, element);
}
