// Making a link to the present run or chart.

import { act } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { sharedSecret } from "../lib/shared.js";
import { sentence } from "../lib/states.js";
import { command, footnote, notice } from "../lib/widgets.js";

const lifetimes = { "1 hour": 1, "1 day": 24, "7 days": 7 * 24, "30 days": 30 * 24, "1 year": 365 * 24 };

/** @param {string} id */
export const shareRun = (id) =>
  shareButton({ run_id: Number(id) }, "this run, with its results, logs and artifacts, and nothing else");

/**
 * @param {{project: string, suite: string, name: string}} benchmark
 * @param {import("./history-selection.js").Selection} selection
 */
export function shareChart({ project, suite, name }, { shown, branches, allBranches }) {
  const chart = {
    project,
    suite,
    name,
    series: shown.map(({ series_id }) => series_id),
    branches: allBranches ? ["*"] : branches,
  };
  const lines = allBranches ? "every branch" : new Intl.ListFormat("en").format(["the main line", ...branches]);
  return (
    shown.length > 0 && shareButton({ chart }, `the series of this chart on ${lines}, with all their figures and later results`)
  );
}

/**
 * @param {object} subject The part of the request that says what the link shows.
 * @param {string} inWords
 */
function shareButton(subject, inWords) {
  return sharedSecret() === null && h("button", { id: "share", type: "button", onclick: () => ask(subject, inWords) }, "Share");
}

/**
 * @param {object} subject
 * @param {string} inWords
 */
function ask(subject, inWords) {
  const name = h("input", { id: "share-name", maxlength: 200, placeholder: "Whom it is for" });
  const options = Object.entries(lifetimes).map(([label, hours]) =>
    h("option", { value: hours, selected: hours === 7 * 24 }, label),
  );
  const hours = h("select", { id: "share-lifetime" }, options);
  const create = h("button", { type: "submit", class: "primary" }, "Make the link");
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const problem = h("div", { role: "alert" });
  const list = h("a", { href: "/shares", onclick: () => dialog.close() }, "List and revoke links");
  const form = h(
    "form",
    { class: "share", onsubmit: submit },
    h("h2", {}, "Share"),
    h("p", {}, `Anyone with the link sees ${inWords}.`),
    h("label", {}, "Name", name),
    h("label", {}, "Expires after", hours),
    problem,
    h("div", { class: "actions" }, create, close, list),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": "Share", onclose: () => dialog.remove() }, form);

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    create.disabled = true;
    const request = { ...subject, name: name.value, seconds: Number(hours.value) * 3600, view: location.search.slice(1) };
    try {
      const share = /** @type {Share} */ (await act("/shares", request));
      fill(
        form,
        h("h2", {}, "The link"),
        command(`${location.origin}${share.page}#share=${share.secret}`),
        footnote(`It is shown this once. It works until ${moment(share.expires_at)}, or until it or your token is revoked.`),
        h("div", { class: "actions" }, close, list),
      );
      form.querySelector("button")?.focus();
    } catch (error) {
      fill(problem, notice("bad", sentence(error)));
      create.disabled = false;
    }
  }

  document.body.append(dialog);
  dialog.showModal();
}
