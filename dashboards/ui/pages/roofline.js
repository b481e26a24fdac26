import { chart, legend } from "../chart/chart.js";
import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { choice, filterBar, suiteIn, suiteMenu, suiteName } from "../lib/filters.js";
import { figure, percent, plain } from "../lib/format.js";
import { resultHref } from "../lib/links.js";
import { distinct, extent, groups } from "../lib/lists.js";
import { empty } from "../lib/states.js";
import { table } from "../lib/table.js";
import { paletteSize, seriesColor } from "../lib/theme.js";
import { card, footnote, muted, pageHead, sqlButton, swatch } from "../lib/widgets.js";
import { provenanceOfAll } from "../parts/provenance.js";

/** @typedef {Rows["roofline"]} Kernel */
/** @typedef {{label: string, color: string, kernels: Kernel[], tflops: number | null, gbps: number | null}} Device */

/** The query's limit. */
const mostKernels = 10000;

/** @type {Page} */
export async function rooflinePage({ query }) {
  const suites = (await ask("suites")).rows.filter(({ suite }) => suite !== "ceilings");
  const suite = suiteIn(query, suites);
  const [ceilings, answer] = await Promise.all([ask("ceilings"), ask("roofline", suite)]);
  const kernels = answer.rows;
  const dtypes = distinct(kernels.map(({ dtype }) => dtype)).sort();
  const dtype = query.get("dtype") ?? (dtypes.includes("f32") ? "f32" : dtypes[0]) ?? "f32";
  const every = devicesOf(
    kernels.filter((kernel) => kernel.dtype === dtype),
    ceilings.rows,
  );
  const chosen = query.get("device") ?? "";
  const fitting = every.filter(({ label }) => !chosen || label === chosen);
  const devices = fitting.slice(0, paletteSize);

  const advice =
    "A roofline needs the ceilings of each device, and kernels whose FLOPs and bytes are counted. Clear the filters, or run these.";
  return [
    pageHead("Roofline", "How close each kernel comes to what its device can compute and read.", sqlButton(answer)),
    suites.length > 0 &&
      filterBar(
        suiteMenu(suites, suite, "All suites"),
        choice("Data type", "dtype", dtype, dtypes),
        choice("Device", "device", chosen, [["", "all"], ...every.map(({ label }) => label)]),
      ),
    devices.length
      ? [
          card(
            "TFLOP/s by arithmetic intensity",
            roofline(devices),
            footnote(provenanceOfAll(devices.flatMap((device) => device.kernels))),
            kernels.length === mostKernels && footnote("There are more kernels. Choose a suite to see all of its own."),
            fitting.length > devices.length &&
              footnote(`These are the ${paletteSize} fastest of ${fitting.length} devices. Choose one to see it alone.`),
          ),
          card(
            { title: "Roofs", aside: sqlButton(ceilings) },
            roofTable(devices),
            devices.some((device) => !ridgeOf(device)) &&
              footnote("A device has a roof once ", h("code", {}, "kfarm run ceilings"), " has measured it."),
          ),
        ]
      : card("Kernels", empty("No kernels to draw", advice, "kfarm run ceilings", "kfarm run training")),
  ];
}

/**
 * @param {Kernel[]} kernels Of one data type.
 * @param {Rows["ceilings"][]} ceilings
 * @returns {Device[]}
 */
function devicesOf(kernels, ceilings) {
  /** @param {Kernel} kernel */
  const labelOf = ({ chip, backend }) => `${chip} (${backend})`;
  const alike = groups(
    kernels.toSorted((a, b) => b.tflops - a.tflops),
    labelOf,
  );
  return alike.map((own, i) => {
    const [{ backend, dtype }] = own;
    const measured = ceilings.filter((row) => row.backend === backend && own.some(({ machine }) => machine === row.machine));
    /** @param {"f32_tflops" | "f16_tflops" | "read_gbps"} key */
    const best = (key) => Math.max(0, ...measured.map((row) => row[key] ?? 0)) || null;
    // The same rule as pct_of_peak: a CPU computes 16 bits in its f32 units, and no ceiling measures 8.
    const among = (/** @type {string[]} */ ...dtypes) => backend !== "cpu" && dtypes.includes(dtype);
    const peak = best(among("f16", "bf16") ? "f16_tflops" : "f32_tflops");
    const tflops = among("f8e4m3", "f8e5m2", "i8", "u8") ? null : peak;
    return { label: labelOf(own[0]), color: seriesColor(i), kernels: own, tflops, gbps: best("read_gbps") };
  });
}

/** @param {Device} device The intensity at which the bound passes from memory to compute. */
const ridgeOf = ({ tflops, gbps }) => (tflops && gbps ? (1000 * tflops) / gbps : null);

/** @param {Device[]} devices */
function roofline(devices) {
  const [least, most] = extent(
    devices.flatMap((device) => [...device.kernels.map(({ intensity }) => intensity), ridgeOf(device) ?? []].flat()),
  );
  /** @type {Trace[]} */
  const traces = devices.flatMap((device) => {
    const { label, color, kernels, tflops } = device;
    const ridge = ridgeOf(device);
    const roof = ridge && tflops ? [least / 2, ridge, most * 2].map((x) => ({ x, y: tflops * Math.min(1, x / ridge) })) : [];
    const points = kernels.map((kernel) => ({
      x: kernel.intensity,
      y: kernel.tflops,
      href: resultHref(kernel.result_id),
      tip: () => [
        `${suiteName(kernel)} ${kernel.name}, ${kernel.variant}`,
        `${figure(kernel.tflops)} TFLOP/s at ${figure(kernel.intensity)} FLOP a byte`,
        ridge &&
          kernel.pct_of_peak &&
          muted(`${percent(kernel.pct_of_peak)} of the ${kernel.intensity < ridge ? "memory" : "compute"} roof`),
      ],
    }));
    return [
      { label, color, points: roof, line: "solid" },
      { label, color, points, radius: 3.2 },
    ];
  });
  return [
    legend(devices),
    chart({
      label: "Roofline",
      height: 480,
      x: { label: "FLOPs for each byte moved", format: plain, log: true },
      y: { label: "TFLOP/s", format: plain, log: true },
      traces,
    }),
    footnote(
      "A line is a device's roof: bandwidth bounds the slope, and compute the flat part. A point is its fastest variant of one benchmark; click it for the result. ",
      "Data that fits a cache can pass the slope.",
    ),
  ];
}

/** @param {Device[]} devices */
function roofTable(devices) {
  return table("Roofs", devices, [
    { head: "Device", cell: ({ color, label }) => [swatch(color), label], kind: "text" },
    { head: "Peak TFLOP/s", cell: ({ tflops }) => figure(tflops), kind: "number" },
    { head: "Read GB/s", cell: ({ gbps }) => figure(gbps), kind: "number" },
    { head: "Ridge, FLOP a byte", cell: (device) => figure(ridgeOf(device)), kind: "number minor" },
    { head: "Kernels", cell: ({ kernels }) => kernels.length, kind: "number minor" },
  ]);
}
