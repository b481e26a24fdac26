// Hands the browser a file to save.

import { h } from "./dom.js";

/**
 * @param {string} name
 * @param {string | Blob} content Whatever it holds, its type keeps it from being shown as a page.
 */
export function saveFile(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
