// Picks a point of a chart, by mouse, touch or keyboard, and says what it is.

import { fill, h } from "../lib/dom.js";
import { go, visitSignal } from "../lib/navigation.js";
import { place, symbol } from "./drawing.js";

/** How far from a point the mouse may be, in pixels. */
const reach = 40;
/** The longest that systems allow by default between the clicks of a double-click, in milliseconds. */
const doubleClickTime = 500;

/** @typedef {{trace: Trace, point: Point}} Pick */

/**
 * @param {uPlot} plot
 * @param {HTMLElement} frame
 * @param {Trace[]} traces
 * @param {() => boolean} isZoomed
 */
export function attachPointer(plot, frame, traces, isZoomed) {
  const ring = h("div", { class: "ring", hidden: true });
  const tip = h("div", { class: "tip", role: "status" });
  plot.over.append(ring);
  frame.append(tip);
  /** @type {Pick | undefined} */
  let picked;

  /** The points in view, trace by trace and from left to right. */
  const choices = () =>
    traces
      .map((trace) =>
        trace.points.filter((point) => point.tip && place(plot, trace, point).inView).map((point) => ({ trace, point })),
      )
      .filter((picks) => picks.length > 0)
      .map((picks) => picks.sort((a, b) => a.point.x - b.point.x));

  /** @param {Pick | undefined} pick */
  function show(pick) {
    if (pick?.point === picked?.point) return;
    picked = pick;
    ring.hidden = !pick;
    plot.over.classList.toggle("linked", Boolean(pick?.point.href));
    fill(
      tip,
      pick && [
        h("strong", {}, symbol(pick.trace), pick.trace.label),
        pick.point.tip?.().map((line) => line && h("div", {}, line)),
      ],
    );
    if (!pick) return;
    const { left, top } = place(plot, pick.trace, pick.point);
    const [x, y] = [left + plot.over.offsetLeft, top + plot.over.offsetTop];
    ring.style.translate = `${left}px ${top}px`;
    const tipLeft = x + tip.offsetWidth + 14 < frame.clientWidth ? x + 14 : Math.max(0, x - tip.offsetWidth - 14);
    tip.style.translate = `${tipLeft}px ${y > frame.clientHeight / 2 ? y - tip.offsetHeight - 10 : y + 10}px`;
  }

  /** @param {MouseEvent} event */
  function under({ clientX, clientY }) {
    const box = plot.over.getBoundingClientRect();
    return closest(choices().flat(), reach, ({ trace, point }) => {
      const { left, top } = place(plot, trace, point);
      return Math.hypot(box.left + left - clientX, box.top + top - clientY);
    });
  }

  let opening = 0;
  visitSignal().addEventListener("abort", () => clearTimeout(opening));
  let pressed = { x: 0, byTouch: false };
  frame.addEventListener(
    "pointermove",
    (event) => event.pointerType !== "touch" && show(event.buttons ? undefined : under(event)),
  );
  frame.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && show(undefined));
  frame.addEventListener("pointerdown", (event) => {
    clearTimeout(opening);
    pressed = { x: event.clientX, byTouch: event.pointerType === "touch" };
  });
  frame.addEventListener("click", (event) => {
    if (Math.abs(event.clientX - pressed.x) > 6 || (event.detail > 1 && !pressed.byTouch)) return;
    const pick = under(event);
    // A finger cannot hover, so its first tap only shows the point.
    const href = (!pressed.byTouch || pick?.point === picked?.point) && pick?.point.href;
    if (!href) show(pick);
    else if (!isZoomed()) go(href);
    // This may be the first half of the double-click that leaves the zoom.
    else if (event.detail < 2) opening = setTimeout(() => go(href), doubleClickTime);
  });
  frame.addEventListener("blur", () => show(undefined));
  frame.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && picked?.point.href) go(picked.point.href);
    if (event.key === "Escape") show(undefined);
    const next = event.altKey || event.metaKey ? undefined : moved(choices(), picked, event.key);
    if (!next) return;
    event.preventDefault();
    show(next);
  });
}

/**
 * @param {Pick[]} picks
 * @param {number} limit
 * @param {(pick: Pick) => number} distanceOf
 */
function closest(picks, limit, distanceOf) {
  let best;
  let least = limit;
  for (const pick of picks) {
    const distance = distanceOf(pick);
    if (distance < least) [best, least] = [pick, distance];
  }
  return best;
}

/**
 * Where a key leads: left and right along a trace, up and down between traces.
 * @param {Pick[][]} choices
 * @param {Pick | undefined} from
 * @param {string} key
 */
function moved(choices, from, key) {
  const row = Math.max(
    0,
    choices.findIndex(([first]) => first?.trace === from?.trace),
  );
  const picks = choices[row] ?? [];
  const along = { ArrowLeft: -1, ArrowRight: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity }[key];
  const across = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (along) {
    const index = from ? picks.findIndex(({ point }) => point === from.point) + along : key === "Home" ? 0 : Infinity;
    return picks[Math.max(0, Math.min(picks.length - 1, index))];
  }
  if (!across) return undefined;
  if (!from) return picks.at(-1);
  return closest(choices.at((row + across) % choices.length) ?? [], Infinity, ({ point }) => Math.abs(point.x - from.point.x));
}
