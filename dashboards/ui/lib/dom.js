// Builds elements. Strings only ever become text nodes or attribute values, never markup.

import { reachable } from "./shared.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | Record<string, string> | ((event: Event) => unknown)>} properties
 *   Attributes; a function listens for the event after "on", and an object is a style.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (value === null || value === undefined || value === false) continue;
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), ["onclick", "onsubmit"].includes(name) ? singly(value) : value);
    } else if (typeof value === "object") {
      // The content security policy forbids the style attribute.
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else if (name === "href") {
      const address = reachable(String(value));
      if (address) element.setAttribute(name, address);
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  return fill(element, children);
}

/**
 * Ignores the event while the promise that the listener last returned is pending, so that nothing is sent twice.
 * @param {(event: Event) => unknown} listener
 */
function singly(listener) {
  let pending = false;
  /** @param {Event} event */
  return async (event) => {
    if (pending) return event.preventDefault();
    pending = true;
    try {
      await listener(event);
    } finally {
      pending = false;
    }
  };
}

/**
 * The second click of a double-click would land on whatever the first one put under the pointer.
 * @param {MouseEvent} event
 */
export function ignoreSecondClick(event) {
  if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("a, button")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Replaces what an element holds.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap(nodesOf));
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child === null || child === undefined || child === false || child === "") return [];
  return [child instanceof Node ? child : String(child)];
}

/**
 * @template T
 * @param {T | null | undefined} value
 */
export function required(value) {
  if (value === null || value === undefined) throw new Error("a value that the page relies on is missing");
  return value;
}

let announcement = 0;

/**
 * Says what an action did, on the screen and to a screen reader.
 * @param {string} message
 */
export function announce(message) {
  const announcer = required(document.getElementById("announcer"));
  announcer.textContent = message;
  clearTimeout(announcement);
  announcement = setTimeout(() => announcer.replaceChildren(), 6000);
}
