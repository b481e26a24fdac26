import { ask } from "../lib/api.js";
import { choice, filterBar, searchBox } from "../lib/filters.js";
import { count } from "../lib/format.js";
import { empty } from "../lib/states.js";
import { card, footnote, pageHead, sqlButton } from "../lib/widgets.js";
import { alertList } from "../parts/alert-summary.js";

/** @type {Page} */
export async function alertsPage({ query }) {
  const [state, search] = [query.get("state") ?? "open", query.get("search") ?? ""];
  const answer = await ask("alerts", { state, search, limit: "100" });
  const total = answer.rows[0]?.total ?? 0;
  const advice = search
    ? "Shorten the filter, or clear it."
    : "A step is found once about six results follow it, so run a suite on each commit.";
  return [
    pageHead("Alerts", "Lasting steps in a benchmark's time. The steps at one commit are one alert.", sqlButton(answer)),
    filterBar(
      choice("State", "state", state, ["open", "acknowledged", "withdrawn"]),
      searchBox(search, "Benchmark, machine or commit"),
    ),
    card(
      count(total, `${state} alert`),
      total ? alertList(answer.rows) : empty(`No ${state} alerts`, advice),
      total > answer.rows.length && footnote(`These are the latest ${answer.rows.length}. Filter to find others.`),
    ),
  ];
}
