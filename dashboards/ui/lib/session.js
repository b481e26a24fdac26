// The page's half of a session. The other half is a cookie that scripts cannot read, and the token is never kept.

import { sharedSecret } from "./shared.js";

const storageKey = "kfarm-session";
const changes = new EventTarget();
let lastEnding = "";

/** @returns {Session | null} */
export function currentSession() {
  // Whoever opens a shared link sees what its other holders do.
  if (sharedSecret() !== null) return null;
  try {
    return JSON.parse(localStorage.getItem(storageKey) ?? "null");
  } catch {
    return null;
  }
}

/** @param {Session} session */
export function keepSession(session) {
  localStorage.setItem(storageKey, JSON.stringify(session));
  lastEnding = "";
  changes.dispatchEvent(new Event("change"));
}

/** @param {string} why For the sign-in page. */
export function dropSession(why) {
  localStorage.removeItem(storageKey);
  lastEnding = why;
  changes.dispatchEvent(new Event("change"));
}

export function whySignedOut() {
  return lastEnding;
}

/** @param {() => void} listener Also called when another tab signs in or out. */
export function onSessionChange(listener) {
  changes.addEventListener("change", listener);
  addEventListener("storage", (event) => event.key === storageKey && listener());
}

/** Whether to offer cancelling and acknowledging. The server has the last word. */
export function mayAct() {
  return ["ci", "admin"].includes(currentSession()?.role ?? "");
}
