// What a kernel's compiler and device told of it, and the summary of its profile.

import { duration, plain, share } from "../lib/format.js";
import { table } from "../lib/table.js";
import { card, facts, footnote, notice } from "../lib/widgets.js";

/** @type {[name: string, label: string, unit: string, scale?: number][]} */
const knownFacts = [
  ["registers", "Registers", ""],
  ["spill_bytes", "Spills", "bytes"],
  ["shared_bytes", "Shared memory", "bytes"],
  ["dynamic_shared_bytes", "Dynamic shared memory", "bytes"],
  ["occupancy", "Occupancy", "%", 100],
  ["largest_threadgroup", "Largest threadgroup", ""],
  ["simd_width", "SIMD width", ""],
  ["code_bytes", "Code", "bytes"],
  ["tensor_bytes", "Tensors", "bytes"],
  ["watts", "Power", "W"],
  ["joules", "Energy an iteration", "mJ", 1000],
];

/** @param {Conditions} conditions */
export function kernelCard({ facts: values = {}, code }) {
  /** @type {[string, Child][]} */
  const pairs = knownFacts.flatMap(([name, label, unit, scale = 1]) =>
    name in values ? [[label, `${plain((values[name] ?? 0) * scale)} ${unit}`]] : [],
  );
  return pairs.length > 0 && card("Kernel", facts([...pairs, ["Machine code's digest", code]]));
}

/** @param {Profile | null} profile */
export function profileCard(profile) {
  if (!profile) return null;
  const { tool, problem, event, samples, functions = [], counters = [], files = [] } = profile;
  return card(
    tool ? `Profile by ${tool}` : "Profile",
    problem && notice("warning", problem),
    functions.length > 0 &&
      table("Functions", functions, [
        { head: "Function", cell: (row) => row.name, kind: "text name" },
        { head: "Share", cell: (row) => share(row.share), kind: "number" },
        { head: "Time an iteration", cell: (row) => duration(row.seconds ?? null), kind: "number" },
      ]),
    counters.length > 0 && facts(counters.map(({ name, value, unit }) => [name, `${plain(value)} ${unit ?? ""}`])),
    footnote(
      samples ? `From ${samples} samples of ${event}, in a pass apart from the timing. ` : "",
      files.length > 0 && `The run's artifacts have ${files.join(" and ")}.`,
    ),
  );
}
