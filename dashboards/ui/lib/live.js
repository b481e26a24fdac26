// Keeps part of a page up to date.

import { fill, h } from "./dom.js";
import { visitSignal } from "./navigation.js";
import { sentence } from "./states.js";
import { notice } from "./widgets.js";

/** How long a redraw waits for a reader who has selected text. */
const selectionGraceSeconds = 20;

/**
 * Loads now, and again after each pause until the page is left. It draws only what has changed.
 * @template Data
 * @param {object} part
 * @param {() => Promise<Data>} part.load
 * @param {(data: Data) => Child} part.draw
 * @param {number} part.seconds
 * @param {(data: Data) => boolean} [part.finished] Whether nothing more can change.
 */
export async function live({ load, draw, seconds, finished }) {
  const signal = visitSignal();
  const trouble = h("div", { role: "status" });
  const body = h("div", { class: "stack" });
  let drawn = "";
  let lastCurrent = Date.now();

  async function refresh() {
    const data = await load();
    // The minute keeps "5 min ago" true.
    const version = JSON.stringify([data, Math.floor(Date.now() / 60000)]);
    const held = isSelecting(body) && Date.now() - lastCurrent < selectionGraceSeconds * 1000;
    if (version !== drawn && !held) {
      keepingPlace(body, () => fill(body, draw(data)));
      drawn = version;
    }
    if (version === drawn) lastCurrent = Date.now();
    fill(trouble);
    if (version !== drawn || !finished?.(data)) later();
  }

  function later() {
    setTimeout(() => {
      if (signal.aborted) return;
      if (document.hidden) return later();
      refresh().catch((error) => {
        if (signal.aborted) return;
        fill(trouble, notice("warning", `${sentence(error)} What you see may be out of date. Trying again…`));
        later();
      });
    }, seconds * 1000);
  }

  await refresh();
  return h("div", { class: "live" }, trouble, body);
}

/** @param {Element} region */
function isSelecting(region) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && region.contains(selection.anchorNode);
}

/**
 * Redraws without costing the reader the keyboard's focus or how far things were scrolled.
 * @param {Element} region
 * @param {() => void} redraw
 */
function keepingPlace(region, redraw) {
  const stops = () =>
    [...region.querySelectorAll("a, button, input, summary, [tabindex]")].filter((e) => e instanceof HTMLElement);
  /** @param {Element} element */
  const identity = (element) => element.id || element.getAttribute("href") || element.ariaLabel || element.textContent;
  const before = stops();
  const scrolled = before.filter((e) => e.scrollLeft || e.scrollTop).map((e) => ({ e, left: e.scrollLeft, top: e.scrollTop }));
  const focused = before.find((element) => element === document.activeElement);
  redraw();

  const after = stops();
  /** @param {HTMLElement} old */
  function successor(old) {
    if (old.isConnected) return old;
    /** @param {HTMLElement[]} elements */
    const alike = (elements) => elements.filter((element) => identity(element) === identity(old));
    return alike(after)[alike(before).indexOf(old)];
  }
  for (const { e, left, top } of scrolled) successor(e)?.scrollTo(left, top);
  if (focused) successor(focused)?.focus({ preventScroll: true });
}
