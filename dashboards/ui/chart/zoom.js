// A chart's zoom, which lives in the address.

import { refined } from "../lib/navigation.js";

/** @typedef {[from: number, to: number]} Zoom */

/** @type {ZoomCode} */
const plainNumbers = { write: (zoom) => zoom.map(String), read: (ends) => ends.map((end) => (end ? Number(end) : NaN)) };

/**
 * The zoom that the address names. One that shows no point, as after a change of filters, is none.
 * @param {Chart} spec
 * @returns {Zoom | undefined}
 */
export function zoomInAddress(spec) {
  const ends = new URLSearchParams(location.search).get("zoom")?.split("_");
  if (!ends) return undefined;
  const [from = NaN, to = NaN] = (spec.x.zoom ?? plainNumbers).read(ends);
  return isUseful(spec, [from, to]) ? [from, to] : undefined;
}

/**
 * @param {Chart} spec
 * @param {Zoom} zoom
 */
export function isUseful(spec, [from, to]) {
  const drawable = from < to && Number.isFinite(to - from) && (!spec.x.log || from > 0);
  return drawable && spec.traces.some(({ points }) => points.some(({ x }) => x >= from && x <= to));
}

/**
 * Adds an entry to the browser's history, so that Back undoes the zoom.
 * @param {Chart} spec
 * @param {Zoom | undefined} zoom
 */
export function recordZoom(spec, zoom) {
  history.pushState(history.state, "", refined({ zoom: zoom ? (spec.x.zoom ?? plainNumbers).write(zoom).join("_") : "" }));
}
