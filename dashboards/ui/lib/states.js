// What a page shows in place of data. Each says what to do next.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { reload } from "./navigation.js";
import { sharedSecret } from "./shared.js";
import { command } from "./widgets.js";

/**
 * @param {string} title
 * @param {Child} advice
 * @param {string[]} commands
 */
export function empty(title, advice, ...commands) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", { class: "muted" }, advice), commands.map(command));
}

/** @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  // A name such as mac-04 keeps its case.
  return text.replace(/^[a-z](?=[a-z]*[ :,])/, (letter) => letter.toUpperCase()) + (text.endsWith(".") ? "" : ".");
}

/** @param {unknown} error */
export function failure(error) {
  const status = error instanceof ApiError ? error.status : null;
  if (status === null) console.error(error);
  const [title, advice] = adviceOn(status);
  return h(
    "div",
    { class: "card empty", role: "alert" },
    h("h1", {}, title),
    h("p", {}, sentence(error)),
    h("p", { class: "muted" }, advice),
    h(
      "div",
      { class: "actions" },
      h("button", { type: "button", onclick: reload }, "Try again"),
      sharedSecret() === null && h("a", { href: "/" }, "Go to the overview"),
    ),
  );
}

/** @param {number | null} status */
function adviceOn(status) {
  if (sharedSecret() !== null && (status === 401 || status === 403)) {
    return ["This link does not work", "Open it as it was sent to you, or ask its sender for a new one."];
  }
  switch (status) {
    case null:
      return [
        "This page could not be drawn",
        "Reload it. If that does not help, report the message above with the page's address.",
      ];
    case 0:
    case 502:
    case 504:
      return ["The farm cannot be reached", "Check that kfarm serve is running and that your network reaches it."];
    case 404:
      return ["Not found", "Check the address, or find it from the overview."];
    case 422:
      return ["The farm refused the request", "Check the filters in the address, or remove them."];
    case 429:
      return ["Too many requests", "Wait a moment, or sign in with a token that nothing else uses."];
    default:
      return ["The farm could not answer", "Try again. If it goes on, read the log of kfarm serve."];
  }
}
