// What people have said of an alert, and the form that adds to it.

import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { mayAct } from "../lib/session.js";
import { card, footnote, muted, when } from "../lib/widgets.js";
import { changeAlert } from "./alert-summary.js";

/** @param {Rows["alerts"]} alert */
export async function notesCard(alert) {
  const { rows } = await ask("alert-notes", { alert: String(alert.alert_id) });
  const items = rows.map(({ author, action, written_at, note }) =>
    h("li", {}, h("p", {}, h("strong", {}, author), muted(` ${action} `, when(written_at))), note && h("p", {}, note)),
  );
  return card(
    "Notes",
    items.length ? h("ul", { class: "notes" }, items) : footnote("Nobody has said anything yet."),
    form(alert),
  );
}

/** @param {Rows["alerts"]} alert */
function form(alert) {
  if (alert.state === "withdrawn") return null;
  if (!mayAct()) return footnote("To acknowledge or reopen it, sign in with a ci or admin token.");
  const open = alert.state === "open";
  const note = h("input", { id: "note", maxlength: 2000, required: !open, autocomplete: "off" });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    return changeAlert(alert, "acknowledge", note.value);
  }
  return h(
    "form",
    { class: "search note", onsubmit: submit },
    h("label", {}, "Note", note),
    h("button", { type: "submit" }, open ? "Acknowledge" : "Add note"),
    !open && h("button", { type: "button", onclick: () => changeAlert(alert, "reopen", note.value) }, "Reopen"),
  );
}
