import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { choice, filterBar, suiteName } from "../lib/filters.js";
import { difference, duration, figure, scientific, times } from "../lib/format.js";
import { resultHref } from "../lib/links.js";
import { distinct, groups } from "../lib/lists.js";
import { empty } from "../lib/states.js";
import { scrolling } from "../lib/table.js";
import { card, footnote, muted, pageHead, sqlButton, toneOf } from "../lib/widgets.js";
import { provenanceOfAll } from "../parts/provenance.js";

/** @typedef {Rows["chunking"]} Chunking */

/** A chunking this many times as slow as the best gets the strongest shade. */
const darkestRatio = 1.5;

/** @type {Page} */
export async function chunkingPage({ query }) {
  const subtitle = "Flash attention by the number of chunks that queries and keys are split into.";
  const machines = distinct((await ask("studied-machines")).rows.filter(({ chunked }) => chunked).map(({ machine }) => machine));
  const machine = query.get("machine") ?? machines[0] ?? "";
  const answer = await ask("chunking", { machine });
  const backends = distinct(answer.rows.map(({ backend }) => backend));
  const backend = query.get("backend") ?? backends.find((name) => name !== "cpu") ?? backends[0] ?? "";
  const rows = answer.rows.filter((row) => row.backend === backend);
  const grids = groups(rows, ({ project, suite, op, variant, dtype, params }) => [
    project,
    suite,
    op,
    variant,
    dtype,
    { ...params, q_chunks: 0, kv_chunks: 0 },
  ]);
  const compared = grids
    .filter((cells) => cells.length > 1)
    .sort(([a], [b]) => suiteName(a).localeCompare(suiteName(b)) || b.params.seq - a.params.seq || b.op.localeCompare(a.op));
  const advice = "Choose another machine, or run the suite. Results of an emulated device are not shown.";
  return [
    pageHead("Chunking", subtitle, sqlButton(answer)),
    machine &&
      filterBar(
        choice("Machine", "machine", machine, machines, { backend: "" }),
        backend && choice("Back end", "backend", backend, backends),
      ),
    compared.length
      ? h("div", { class: "columns pairs" }, compared.map(gridCard))
      : card("Chunkings", empty("No chunked results here", advice, "kfarm run chunked")),
  ];
}

/** @param {[Chunking, ...Chunking[]]} cells The same work, chunked in different ways. */
function gridCard(cells) {
  const [{ params, op, dtype, variant, chip }] = cells;
  /** @param {"q_chunks" | "kv_chunks"} key */
  const counts = (key) => distinct(cells.map((cell) => cell.params[key])).sort((a, b) => a - b);
  const best = cells.filter(({ seconds }) => seconds).sort((a, b) => (a.seconds ?? 0) - (b.seconds ?? 0))[0];
  const head = counts("kv_chunks").map((kv) => h("th", { scope: "col" }, `kv ${kv}`));
  const rows = counts("q_chunks").map((q) => {
    const boxes = counts("kv_chunks").map((kv) => cells.find(({ params }) => params.q_chunks === q && params.kv_chunks === kv));
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, `q ${q}`),
      boxes.map((cell) => h("td", {}, cell && box(cell, best))),
    );
  });
  const title = [
    `${params.batch * params.heads}×${params.seq}×${params.head_dim}`,
    op.replace("attention-", ""),
    params.stage !== "all" && params.stage,
  ]
    .filter(Boolean)
    .join(" ");
  return card(
    { title, aside: muted(`${variant} ${dtype}`, chip && ` · ${chip}`) },
    scrolling(title, h("table", { class: "grid heat" }, h("thead", {}, h("tr", {}, h("td"), head)), h("tbody", {}, rows))),
    footnote(best ? verdictOn(best) : "Checked, but not timed. The figure is the largest difference from its twin."),
    footnote(`${suiteName(cells[0])}. `, provenanceOfAll(cells)),
  );
}

/** @param {Chunking} best */
function verdictOn({ params, seconds, twin, twin_seconds }) {
  const against = twin_seconds && seconds ? `, ${times(twin_seconds / seconds)} as fast as ${twin}` : "";
  return `The fastest is q ${params.q_chunks}, kv ${params.kv_chunks}${against}.`;
}

/**
 * @param {Chunking} cell
 * @param {Chunking | undefined} best
 */
function box(cell, best) {
  const href = resultHref(cell.result_id);
  if (!cell.seconds || !best?.seconds) {
    return h(
      "a",
      { class: `job ${toneOf(cell.status)}`, href },
      h("strong", {}, cell.status),
      " ",
      h("small", {}, scientific(cell.twin_difference)),
    );
  }
  const ratio = cell.seconds / best.seconds;
  const style = { "--heat": `${Math.min(1, Math.log(ratio) / Math.log(darkestRatio))}` };
  return h(
    "a",
    { class: `job ${cell === best ? "good best" : "shaded"}`, href, style },
    h("strong", {}, duration(cell.seconds)),
    " ",
    h("small", {}, `${figure(cell.tflops)} TFLOP/s`),
    " ",
    h("small", {}, cell === best ? "fastest" : `${difference(ratio)} time`),
  );
}
