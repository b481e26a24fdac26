// The history around an alert's leading step.

import { h } from "../lib/dom.js";
import { kindOf } from "../lib/format.js";
import { stepHref } from "../lib/links.js";
import { distinct } from "../lib/lists.js";
import { paletteSize } from "../lib/theme.js";
import { card, muted } from "../lib/widgets.js";
import { historyFigure, loadHistory } from "./history-view.js";

/**
 * Other machines on which the same benchmark stepped are drawn with it.
 * @param {Rows["alerts"]} alert
 * @param {Rows["alert-steps"][]} steps The leading one first.
 */
export async function alertChart(alert, steps) {
  const [lead] = steps;
  if (!lead) return null;
  const keys = /** @type {const} */ (["suite", "name", "variant", "dtype", "backend", "figure"]);
  const machines = distinct(steps.filter((step) => keys.every((key) => step[key] === lead[key])).map(({ machine }) => machine));
  const address = new URL(stepHref(lead, alert.branch), location.origin);
  for (const machine of machines.slice(1, paletteSize)) address.searchParams.append("machine", machine);
  // The figure that stepped, so that the chart shows the change that the alert states.
  address.searchParams.set("metric", lead.figure);
  const view = await loadHistory(new URLSearchParams([...address.searchParams, ["limit", "100"]]));
  if (machines.length > paletteSize) view.notes.push(`It stepped on ${machines.length} machines. These have the largest steps.`);
  return card(
    {
      title: [lead.name, muted(" ", kindOf(lead), " ", lead.backend)],
      aside: h("a", { href: address.href }, "Open its history"),
    },
    historyFigure(view, { alert: alert.alert_id, height: 300 }),
  );
}
