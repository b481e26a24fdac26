// Shows the page that the address names.

import { ApiError, openLink } from "./lib/api.js";
import { commitsDescribed } from "./lib/commits.js";
import { fill, ignoreSecondClick, required } from "./lib/dom.js";
import { drawMasthead } from "./lib/masthead.js";
import { beginVisit, go, onNavigate, reload } from "./lib/navigation.js";
import { restorePlace } from "./lib/scroll.js";
import { currentSession, onSessionChange } from "./lib/session.js";
import { followRename, sharedSecret } from "./lib/shared.js";
import { failure } from "./lib/states.js";
import { onThemeChange } from "./lib/theme.js";
import { alertPage } from "./pages/alert.js";
import { alertsPage } from "./pages/alerts.js";
import { benchmarksPage } from "./pages/benchmarks.js";
import { chunkingPage } from "./pages/chunking.js";
import { crossoverPage } from "./pages/crossover.js";
import { decodePage } from "./pages/decode.js";
import { diffPage } from "./pages/diff.js";
import { historyPage } from "./pages/history.js";
import { leaderboardPage } from "./pages/leaderboard.js";
import { machinePage } from "./pages/machine.js";
import { machinesPage } from "./pages/machines.js";
import { overviewPage } from "./pages/overview.js";
import { resultPage } from "./pages/result.js";
import { rooflinePage } from "./pages/roofline.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";
import { sharesPage } from "./pages/shares.js";
import { signInPage } from "./pages/sign-in.js";
import { tuningPage } from "./pages/tuning.js";
import { tuningsPage } from "./pages/tunings.js";

/** @type {Record<string, Page>} The server has the same list, in ui.go. */
const routes = {
  "/": overviewPage,
  "/runs": runsPage,
  "/runs/*": runPage,
  "/results/*": resultPage,
  "/alerts": alertsPage,
  "/alerts/*": alertPage,
  "/history": (visit) => (visit.query.has("name") ? historyPage(visit) : benchmarksPage(visit)),
  "/diff": diffPage,
  "/leaderboard": leaderboardPage,
  "/roofline": rooflinePage,
  "/decode": decodePage,
  "/chunking": chunkingPage,
  "/crossover": crossoverPage,
  "/tuning": tuningsPage,
  "/tuning/*": tuningPage,
  "/machines": machinesPage,
  "/machines/*": machinePage,
  "/shares": sharesPage,
};

const main = required(document.getElementById("main"));

const mayLook = () => Boolean(currentSession()) || sharedSecret() !== null;

async function content() {
  const path = location.pathname.replace(/(?<=.)\/$/, "");
  if (path !== location.pathname) history.replaceState(history.state, "", path + location.search + location.hash);
  const [, section, key = "", ...more] = path.split("/");
  if (sharedSecret() !== null) {
    await openLink();
    followRename();
    drawMasthead();
  }
  const page = mayLook() ? routes[`/${section}${key && "/*"}`] : signInPage;
  if (!page || more.length > 0) throw new ApiError(404, "there is no such page");
  return page({ key: decodeURIComponent(key), query: new URLSearchParams(location.search) });
}

/** @param {import("./lib/navigation.js").Arrival} arrival */
async function show(arrival) {
  const signal = beginVisit();
  main.ariaBusy = "true";
  drawMasthead();
  const nodes = await content().catch((error) => (signal.aborted ? [] : [failure(error)]));
  await commitsDescribed();
  if (signal.aborted) return;

  const focused = document.activeElement?.id;
  fill(main, nodes);
  main.ariaBusy = "false";
  if (arrival !== "same page") restorePlace();
  if (arrival === "new page") {
    main.focus({ preventScroll: true });
  } else if (focused) {
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
  if (!mayLook()) main.querySelector("input")?.focus();
}

// A live page's heading changes, and its tab must not go on saying "online".
new MutationObserver(() => {
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · kernelfarm`;
}).observe(main, { childList: true, subtree: true });
document.addEventListener("click", ignoreSecondClick, { capture: true });
document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || link.origin !== location.origin || modified) return;
  event.preventDefault();
  if (link.hash === "#main") main.focus();
  else go(link.href);
});
onNavigate(show);
onSessionChange(reload);
// A canvas keeps the colours that it was drawn with.
onThemeChange(reload);
show("return");
