import { act, shares } from "../lib/api.js";
import { announce, h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { reload } from "../lib/navigation.js";
import { currentSession } from "../lib/session.js";
import { empty, sentence } from "../lib/states.js";
import { table } from "../lib/table.js";
import { card, pageHead, when } from "../lib/widgets.js";

/** @type {Page} */
export async function sharesPage() {
  const links = await shares();
  const whose = currentSession()?.role === "admin" ? "all tokens" : "your token";
  return [
    pageHead("Shared links", `The links of ${whose} that still work`),
    card(
      "Links",
      links.length === 0
        ? empty("No shared links", "A run's page and a chart's have a Share button.", "kfarm share run 1")
        : table("Shared links", links, [
            { head: "Shows", cell: (share) => h("a", { href: share.page }, subject(share)), kind: "text" },
            { head: "For", cell: (share) => share.name, kind: "text grow" },
            { head: "By token", cell: (share) => `${share.token_id} ${share.token_name}`, kind: "minor" },
            { head: "Made", cell: (share) => when(share.created_at), kind: "minor" },
            { head: "Expires", cell: (share) => moment(share.expires_at), kind: "minor" },
            { head: "Action", cell: revokeButton },
          ]),
    ),
  ];
}

/** @param {Share} share */
function subject({ run_id, page }) {
  return run_id ? `Run ${run_id}` : `History of ${new URL(page, location.origin).searchParams.get("name")}`;
}

/** @param {Share} share */
function revokeButton(share) {
  async function revoke() {
    try {
      await act(`/shares/${share.id}/revoke`);
      announce(`The link to ${subject(share)} is revoked.`);
    } catch (error) {
      announce(sentence(error));
    }
    reload();
  }
  return h("button", { type: "button", class: "danger", onclick: revoke }, "Revoke");
}
