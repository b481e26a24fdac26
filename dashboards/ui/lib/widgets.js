// The pieces that pages are made of.

import { announce, h } from "./dom.js";
import { ago, moment } from "./format.js";

/**
 * @param {Child} title
 * @param {Child} subtitle
 * @param {Child[]} actions
 */
export function pageHead(title, subtitle, ...actions) {
  return h(
    "div",
    { class: "page-head" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, subtitle)),
    h("div", { class: "actions" }, actions),
  );
}

/**
 * @param {string | {title: Child, aside: Child}} heading
 * @param {Child[]} body
 */
export function card(heading, ...body) {
  const { title, aside } = typeof heading === "string" ? { title: heading, aside: null } : heading;
  return h("section", { class: "card" }, h("header", {}, h("h2", {}, title), h("div", { class: "actions" }, aside)), body);
}

/** @param {Child[]} cards */
export const sideBySide = (...cards) => h("div", { class: "columns" }, cards);

/** @param {Child[]} text */
export const footnote = (...text) => h("p", { class: "footnote" }, text);

/** @param {Child[]} text */
export const muted = (...text) => h("span", { class: "muted" }, text);

/** @type {[Tone, string[]][]} */
const tones = [
  ["good", ["ok", "pass", "online", "good", "faster"]],
  ["bad", ["incorrect", "crashed", "timeout", "regressed", "slower", "offline", "quarantined"]],
  ["warning", ["incomplete", "inconclusive", "lost", "waiting", "vanished", "throttled", "suspect"]],
  ["active", ["running", "new"]],
];

/** @param {string} word A status, state, verdict or change. */
export const toneOf = (word) => tones.find(([, words]) => words.includes(word))?.[0] ?? "neutral";

/**
 * @param {string} word
 * @param {Tone} [tone]
 */
export const badge = (word, tone = toneOf(word)) => h("span", { class: `badge ${tone}` }, word);

/**
 * @param {Tone} tone
 * @param {Child[]} text
 */
export const notice = (tone, ...text) => h("p", { class: `notice ${tone}` }, text);

/** @param {{label: string, value: Child, detail?: Child, tone?: Tone}[]} figures Those without a value are left out. */
export function tiles(figures) {
  const shown = figures.filter(({ value }) => value !== "");
  return h(
    "dl",
    { class: "tiles" },
    shown.map(({ label, value, detail, tone }) =>
      h("div", { class: tone }, h("dt", {}, label), h("dd", {}, h("strong", {}, value), muted(detail))),
    ),
  );
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const shown = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl",
    { class: "facts" },
    shown.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {string | null | undefined} time */
export function when(time) {
  return time ? h("time", { datetime: time, title: moment(time) }, ago(time)) : null;
}

/** @param {string} color */
export const swatch = (color) => h("span", { class: "swatch", style: { background: color } });

/**
 * A bar that repeats a figure which stands beside it.
 * @param {number} share From 0 to 1.
 * @param {string} [color]
 */
export function bar(share, color = "var(--accent)") {
  const width = `${100 * Math.max(0, Math.min(1, share))}%`;
  return h("span", { class: "bar", "aria-hidden": "true" }, h("span", { style: { width, background: color } }));
}

/**
 * @param {string} label
 * @param {string} text
 */
export function copyButton(label, text) {
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      announce("Copied.");
    } catch {
      // There is no clipboard on plain HTTP beyond loopback, or without the permission.
      showForCopying(text);
    }
  }
  return h("button", { type: "button", onclick: copy }, label);
}

/** @param {string} text */
function showForCopying(text) {
  const area = h("textarea", { readonly: true, rows: 14, "aria-label": "Text to copy" }, text);
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", {}, h("p", {}, "The browser keeps this page from the clipboard. Copy it from here."), area, close);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  area.select();
}

/** @param {{sql: string}} answer A shared link's has no SQL. */
export const sqlButton = ({ sql }) => sql && copyButton("Copy as SQL", sql);

/** @param {string} line */
export const command = (line) => h("div", { class: "command" }, h("code", {}, line), copyButton("Copy", line));
