import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { choice, filterBar, searchBox } from "../lib/filters.js";
import { count } from "../lib/format.js";
import { refined } from "../lib/navigation.js";
import { empty } from "../lib/states.js";
import { card, footnote, pageHead, sqlButton } from "../lib/widgets.js";
import { alertList } from "../parts/alert-summary.js";

/** @type {Page} */
export async function alertsPage({ query }) {
  const [state, search] = [query.get("state") ?? "open", query.get("search") ?? ""];
  const [answer, anyState] = await Promise.all([
    ask("alerts", { state: state === "all" ? "" : state, words: search, limit: "100" }),
    search && state !== "all" ? ask("alerts", { words: search, limit: "1" }) : null,
  ]);
  const total = answer.rows[0]?.total ?? 0;
  const others = (anyState?.rows[0]?.total ?? 0) - total;
  const elsewhere =
    others > 0 && h("a", { href: refined({ state: "all" }) }, `The filter finds ${count(others, "alert")} in other states.`);
  const noun = state === "all" ? "alert" : `${state} alert`;
  const none = search
    ? empty(`No ${noun} matches`, elsewhere || "Shorten the filter, or clear it.")
    : empty(`No ${noun}s`, "A step is found once about six results follow it, so run a suite on each commit.");
  return [
    pageHead("Alerts", "Lasting steps in a benchmark's figures. The steps at one commit are one alert.", sqlButton(answer)),
    filterBar(
      choice("State", "state", state, ["open", "acknowledged", "withdrawn", "all"]),
      searchBox(search, "Benchmark, machine, commit or note"),
    ),
    card(
      count(total, noun),
      total ? [alertList(answer.rows), elsewhere && footnote(elsewhere)] : none,
      total > answer.rows.length && footnote(`These are the latest ${answer.rows.length}. Filter to find others.`),
    ),
  ];
}
