import { signIn } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { whySignedOut } from "../lib/session.js";
import { sentence } from "../lib/states.js";
import { command, footnote, notice } from "../lib/widgets.js";

/** @type {Page} */
export async function signInPage() {
  const token = h("input", {
    id: "token",
    type: "password",
    required: true,
    autocomplete: "current-password",
    placeholder: "kfarm_…",
  });
  const problem = h("div", { role: "alert" }, whySignedOut() && notice("warning", `${sentence(whySignedOut())} Sign in again.`));

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    try {
      await signIn(token.value.trim());
    } catch (error) {
      fill(problem, notice("bad", sentence(error)));
      token.select();
    }
  }

  return [
    h(
      "form",
      { class: "card sign-in", onsubmit: submit },
      h("h1", {}, "Sign in"),
      problem,
      h("label", {}, "Token", token),
      h("button", { type: "submit", class: "primary" }, "Sign in"),
      footnote(
        "No token yet? Run this on the farm's host, or ask an admin to. With the role ci you can also cancel runs and acknowledge alerts.",
      ),
      command("kfarm token create --role read"),
    ),
  ];
}
