import { legend } from "../chart/chart.js";
import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { choice, filterBar, suiteName } from "../lib/filters.js";
import { duration, figure, percent, share, shellWord } from "../lib/format.js";
import { resultLink } from "../lib/links.js";
import { groups, sum } from "../lib/lists.js";
import { refined } from "../lib/navigation.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { seriesColor } from "../lib/theme.js";
import { badge, bar, card, footnote, muted, notice, pageHead, sqlButton, swatch, tiles } from "../lib/widgets.js";
import { provenanceOfAll } from "../parts/provenance.js";

/** @typedef {Rows["decode"]} Part */
/** @typedef {ReturnType<typeof breakdown>} Breakdown */

/** The operations that a token chains, once a layer each, as in the terminal's report. */
const tokenParts = ["rms-norm", "qkv", "attend", "o-proj", "residual-norm-q8", "ffn", "residual-add"];

/** @param {Part} part */
const placeOf = ({ op }) => tokenParts.indexOf(op.replace("decode-", ""));

/** @param {number} place The largest part, ffn, gets the first colour. */
const colorAt = (place) => seriesColor([6, 1, 2, 3, 4, 0, 5][place] ?? 7);

/** @type {Page} */
export async function decodePage({ query }) {
  const variant = query.get("variant") ?? "tuned";
  const answer = await ask("decode", { variant });
  const sets = groups(answer.rows, (row) => [row.machine, row.backend, row.project, row.suite]);
  const manySuites = groups(answer.rows, suiteName).length > 1;
  const devices = sets
    .map((rows) => breakdown(rows, manySuites))
    .sort((a, b) => (a.token?.seconds ?? Infinity) - (b.token?.seconds ?? Infinity) || 0);
  const chosen = query.get("device") ?? devices[0]?.label ?? "";
  const device = devices.find(({ label }) => label === chosen);
  const run = `kfarm run decode --variant ${shellWord(variant)}`;
  return [
    pageHead("Decode", "Where the time of one token of a quantized transformer goes.", sqlButton(answer)),
    filterBar(
      devices.length > 0 &&
        choice(
          "Device",
          "device",
          chosen,
          devices.map(({ label }) => label),
        ),
      choice("Variant", "variant", variant, ["tuned", "scalar"]),
    ),
    device
      ? deviceView(device)
      : card("Parts", empty("No decode results here", "Choose another device or variant, or run the suite.", run)),
    devices.length > 1 &&
      card("Across devices", legend(tokenParts.map((label, i) => ({ label, color: colorAt(i) }))), deviceTable(devices)),
  ];
}

/**
 * @param {[Part, ...Part[]]} rows Of one device.
 * @param {boolean} nameSuite
 */
function breakdown(rows, nameSuite) {
  const [first] = rows;
  const token = rows.find(({ op }) => op === "decode-token");
  // Of several cache lengths, the token's own counts. The dispatch overhead does not: every part already pays its share.
  const context = token?.context ?? Math.min(...rows.map((row) => row.context ?? Infinity));
  const summed = tokenParts.flatMap(
    (_, i) =>
      rows.find((row) => placeOf(row) === i && row.seconds && (row.op !== "decode-attend" || row.context === context)) ?? [],
  );
  return {
    label: `${first.machine} ${first.backend}${nameSuite ? `, ${suiteName(first)}` : ""}`,
    chip: first.chip,
    rows,
    token,
    summed,
    others: rows.filter((row) => row !== token && !summed.includes(row)),
    total: sum(summed.map(({ seconds }) => seconds ?? 0)),
  };
}

/** @param {Breakdown} device */
function shares({ summed, total }) {
  const pieces = summed.map((part) => {
    const portion = (part.seconds ?? 0) / total;
    return h("span", {
      title: `${part.name}: ${share(portion)}`,
      style: { width: `${100 * portion}%`, background: colorAt(placeOf(part)) },
    });
  });
  return h("span", { class: "bar stacked", role: "img", "aria-label": pieces.map(({ title }) => title).join(", ") }, pieces);
}

/** @param {Breakdown} device */
function deviceView(device) {
  const { rows, token, summed, others, total } = device;
  const whole = summed.length === tokenParts.length;
  /** @param {Part} part */
  const portion = (part) => (summed.includes(part) ? (part.seconds ?? 0) / total : null);
  const parts = table(
    "Parts of a token",
    [...summed, ...others],
    [
      {
        head: "Part",
        cell: (part) => [summed.includes(part) && swatch(colorAt(placeOf(part))), resultLink(part, part.name)],
      },
      { head: "Time", cell: (part) => duration(part.seconds) || badge(part.status), kind: "number" },
      { head: "Share", cell: (part) => share(portion(part)), kind: "number" },
      {
        head: "Of the sum",
        cell: (part) => summed.includes(part) && bar(portion(part) ?? 0, colorAt(placeOf(part))),
        kind: "grow minor",
      },
      { head: "A layer", cell: ({ seconds, layers }) => duration(seconds && seconds / (layers || 1)), kind: "number minor" },
      { head: "GB/s", cell: (part) => figure(part.gbps), kind: "number" },
      { head: "Of peak", cell: (part) => percent(part.pct_of_peak), kind: "number minor" },
    ],
    (part) => part === others[0] && "Not in the sum",
  );
  return [
    token &&
      token.status !== "ok" &&
      notice("bad", resultLink(token, `The whole token is ${token.status}`), ", so it has no time."),
    tiles([
      { label: "Tokens a second", value: figure(token?.seconds && 1 / token.seconds), detail: device.chip },
      {
        label: "One token",
        value: token?.seconds ? resultLink(token, duration(token.seconds)) : "",
        detail: `${token?.layers} layers, chained`,
      },
      {
        label: whole ? "Sum of the parts" : `Sum of ${summed.length} of the ${tokenParts.length} parts`,
        value: duration(total || null),
        detail: "each timed alone",
      },
      { label: "GB/s", value: figure(token?.gbps), detail: token?.pct_of_peak && `${percent(token.pct_of_peak)} of peak` },
    ]),
    card(
      `Parts on ${device.label}`,
      total > 0 && shares(device),
      parts,
      footnote(`${suiteName(rows[0])}. `, provenanceOfAll(rows)),
      !whole && footnote("For the missing parts, run ", h("code", {}, "kfarm run decode"), "."),
    ),
  ];
}

/** @param {Breakdown[]} devices */
function deviceTable(devices) {
  return table("Devices", devices, [
    {
      head: "Device",
      cell: ({ label, chip }) => [h("a", { href: refined({ device: label }) }, label), " ", muted(chip)],
      kind: "text",
    },
    { head: "Tokens/s", cell: ({ token }) => figure(token?.seconds && 1 / token.seconds), kind: "number" },
    { head: "One token", cell: ({ token }) => duration(token?.seconds), kind: "number minor" },
    {
      head: "Sum of parts",
      cell: ({ total, summed }) => [
        duration(total || null),
        summed.length < tokenParts.length && muted(` (${summed.length} of ${tokenParts.length})`),
      ],
      kind: "number minor",
    },
    { head: "Shares", cell: shares, kind: "grow" },
  ]);
}
