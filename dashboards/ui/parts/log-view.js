// A job's log, which opens at its end and can be downloaded.

import { h } from "../lib/dom.js";
import { saveFile } from "../lib/save.js";

/** A terminal's colour codes would only be clutter. */
const colorCodes = new RegExp(`${String.fromCharCode(27)}\\[[0-9;]*m`, "g");

/** @param {string} fileName */
export function logView(fileName) {
  let whole = "";
  const text = h("pre", { class: "log", tabindex: 0 });
  const download = h("button", { type: "button", onclick: () => saveFile(fileName, whole) }, "Download log");
  const toEnd = () => text.scrollTo(text.scrollLeft, text.scrollHeight);
  // It cannot scroll until it is shown.
  const shown = new ResizeObserver(() => {
    if (text.clientHeight === 0) return;
    toEnd();
    shown.disconnect();
  });
  shown.observe(text);

  /** @param {string} log A reader who has scrolled up stays there. */
  function show(log) {
    const atEnd = text.scrollTop + text.clientHeight >= text.scrollHeight - 4;
    whole = log;
    text.textContent = log.replace(colorCodes, "");
    if (atEnd) toEnd();
  }
  return { element: h("div", { class: "log-view" }, text, download), show };
}
