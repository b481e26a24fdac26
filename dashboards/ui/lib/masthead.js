// The bar at the top of every page.

import { signOut } from "./api.js";
import { fill, h, required } from "./dom.js";
import { moment } from "./format.js";
import { currentSession } from "./session.js";
import { openedLink } from "./shared.js";
import { currentTheme, setTheme, themes } from "./theme.js";

const sections = {
  "/": "Overview",
  "/runs": "Runs",
  "/alerts": "Alerts",
  "/history": "History",
  "/diff": "Diff",
  "/leaderboard": "Leaderboard",
  "/roofline": "Roofline",
  "/decode": "Decode",
  "/chunking": "Chunking",
  "/crossover": "Crossover",
  "/tuning": "Tuning",
  "/machines": "Machines",
};

export function drawMasthead() {
  const session = currentSession();
  const link = openedLink();
  const here = `/${location.pathname.split("/")[1]}`;
  const focused = document.activeElement?.id;
  const links = Object.entries(sections).map(([href, label]) => h("a", { href, "aria-current": href === here && "page" }, label));
  fill(
    required(document.getElementById("masthead")),
    h("a", { class: "brand", href: "/" }, h("img", { src: "/ui/icon.svg", alt: "", width: 22, height: 22 }), "kernelfarm"),
    session && h("nav", { "aria-label": "Pages" }, links),
    link && h("span", { class: "muted" }, `Shared until ${moment(link.expires_at)}`),
    h("div", { class: "account" }, themePicker(), session && signOutButton(session)),
  );
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function themePicker() {
  const options = themes.map((theme) => h("option", { value: theme, selected: theme === currentTheme() }, `Theme: ${theme}`));
  const picker = h("select", { id: "theme", "aria-label": "Theme" }, options);
  picker.addEventListener("change", () => setTheme(picker.value));
  return picker;
}

/** @param {Session} session */
function signOutButton({ name, role }) {
  const title = `Signed in with the ${role} token ${name}`;
  return h(
    "button",
    { id: "sign-out", type: "button", title, onclick: signOut },
    "Sign out",
    h("span", { class: "minor" }, ` (${role})`),
  );
}
