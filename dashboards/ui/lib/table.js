// Tables of rows.

import { h } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} head
 * @property {(row: Row) => Child} cell
 * @property {string} [kind] Classes: "number", "text" (wraps), "name", "grow", and "minor" (on a narrow screen its text goes under the row).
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
      isMinor(cell) && cell.textContent ? [`${used[c]?.head}: ${cell.textContent}`] : [],
    );
    return [
      heading && h("tr", { class: "group" }, h("th", { colspan: used.length }, heading)),
      h("tr", { "data-minor": minor.join(" · ") || null }, cells),
    ];
  });
  const folding = head.some(isMinor) && {
    class: "folding",
    style: { "--columns": String(head.filter((th) => !isMinor(th)).length) },
  };
  return scrolling(label, h("table", folding || {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/** @param {Element} cell */
const isMinor = (cell) => cell.classList.contains("minor");

/**
 * Lets a wide table scroll by itself, by keyboard too.
 * @param {string} label
 * @param {HTMLTableElement} element
 */
export function scrolling(label, element) {
  return h("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0 }, element);
}
