// A machine's state at some moment, as facts.

import { figure, plain } from "../lib/format.js";

/** @param {Defines} [defines] */
export const definesText = (defines = {}) =>
  Object.entries(defines)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ");

/**
 * @param {Conditions} c
 * @returns {[string, Child][]}
 */
export function conditionFacts(c) {
  return [
    ["Device", c.device],
    ["Code path", c.path],
    ["Threads", c.threads],
    ["Load", c.load?.toFixed(2)],
    ["Thermal state", c.thermal],
    ["Temperature", c.celsius && `${figure(c.celsius)} °C`],
    ["Power", [c.power, c.low_power && "low-power mode"].filter(Boolean).join(", ")],
    ["CPU quota", c.cpu_quota && `${plain(c.cpu_quota)} CPUs`],
    ["Clock", c.clock_mhz && `${plain(c.clock_mhz)} MHz`],
    ["OS", c.os],
    ["Driver", c.driver],
    ["Toolchain", c.toolchain],
    ["Kernels' version", c.version],
    ["Settings", c.settings],
    ["Defines", definesText(c.defines)],
    ...Object.entries(c.notes ?? {}),
  ];
}
