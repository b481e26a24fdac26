// Requests to the farm.

import { beginVisit, visitSignal } from "./navigation.js";
import { currentSession, dropSession, keepSession } from "./session.js";
import { keepLink, openedLink, sharedSecret } from "./shared.js";
import { watched } from "./watchdog.js";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @param {boolean} asFile
 */
async function send(path, options, asFile = false) {
  const { response, body } = await watched(async (limit) => {
    const signal = AbortSignal.any(options.signal ? [options.signal, limit] : [limit]);
    const response = await fetch(`/api/v1${path}`, { cache: "no-store", ...options, signal });
    // A file may take long to come, so only its start is watched.
    return { response, body: asFile && response.ok ? null : await response.text() };
  }).catch(() => {
    throw new ApiError(0, "the farm did not answer");
  });
  if (body === null) return response.blob();
  const answer = parsed(body);
  if (response.ok && answer !== null) return answer;
  throw new ApiError(response.status, answer?.detail ?? `the answer, with status ${response.status}, could not be read`);
}

/** @param {string} body A proxy's error page is not JSON. */
function parsed(body) {
  try {
    return JSON.parse(body);
  } catch {
    return null;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @param {boolean} asFile
 */
async function sendSignedIn(path, options, asFile = false) {
  const secret = sharedSecret();
  if (secret !== null) {
    return send(`/shared${path}`, { ...options, headers: { Authorization: `Bearer ${encodeURIComponent(secret)}` } }, asFile);
  }
  const key = currentSession()?.key ?? "";
  try {
    return await send(path, { ...options, headers: { "Content-Type": "application/json", "X-Kfarm-Session": key } }, asFile);
  } catch (error) {
    if (error instanceof ApiError && error.status === 401 && currentSession()?.key === key) dropSession(error.message);
    throw error;
  }
}

/**
 * @template {keyof Rows} Name
 * @param {Name} name A file of dashboards/queries.
 * @param {Record<string, string>} parameters
 * @returns {Promise<{rows: Rows[Name][], sql: string}>}
 */
export async function ask(name, parameters = {}) {
  /** @type {{columns: string[], rows: unknown[][], sql: string}} */
  const { columns, rows, sql } = await sendSignedIn(`/dashboard/${name}`, {
    method: "POST",
    body: JSON.stringify(parameters),
    signal: visitSignal(),
  });
  const objects = rows.map((row) => Object.fromEntries(columns.map((column, i) => [column, row[i]])));
  return { rows: /** @type {Rows[Name][]} */ (/** @type {unknown} */ (objects)), sql };
}

/**
 * @param {string} id
 * @returns {Promise<Progress>}
 */
export function runProgress(id) {
  // Skipping every result leaves the run, and what it waits for.
  return sendSignedIn(`/runs/${id}/results?after=1000000000`, { signal: visitSignal() });
}

/**
 * @param {string} id
 * @returns {Promise<Artifact[]>}
 */
export function runArtifacts(id) {
  return sendSignedIn(`/runs/${id}/artifacts`, { signal: visitSignal() });
}

/**
 * @param {number} id
 * @returns {Promise<Blob>}
 */
export function artifactContent(id) {
  return sendSignedIn(`/artifacts/${id}`, {}, true);
}

/** Learns what the shared link in the address shows, if there is one. */
export async function openLink() {
  const secret = sharedSecret();
  if (secret !== null && !openedLink()) keepLink({ ...(await sendSignedIn("", { signal: visitSignal() })), secret });
}

/** @returns {Promise<Share[]>} */
export function shares() {
  return sendSignedIn("/shares", { signal: visitSignal() });
}

/** @returns {Promise<Machine[]>} */
export function machines() {
  return sendSignedIn("/machines", { signal: visitSignal() });
}

/** @returns {Promise<{name: string, overdue_since?: string}[]>} */
export function schedules() {
  return sendSignedIn("/schedules", { signal: visitSignal() });
}

/**
 * @param {string} before
 * @param {number} limit
 * @returns {Promise<Tuning[]>}
 */
export function tunings(before, limit) {
  return sendSignedIn(`/tunings?before=${encodeURIComponent(before || 0)}&limit=${limit}`, { signal: visitSignal() });
}

/**
 * @param {string} id
 * @returns {Promise<Tuning>}
 */
export function tuning(id) {
  return sendSignedIn(`/tunings/${id}`, { signal: visitSignal() });
}

/**
 * @param {string} id
 * @param {string} position
 * @returns {Promise<TuningDetail>}
 */
export function tuningTask(id, position) {
  return sendSignedIn(`/tunings/${id}/tasks/${position}`, { signal: visitSignal() });
}

/**
 * Changes something. Leaving the page does not abort it.
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<unknown>}
 */
export function act(path, body) {
  return sendSignedIn(path, { method: "POST", body: JSON.stringify(body) });
}

/** @param {string} token */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, "that is not a token: one starts with kfarm_ and has no spaces");
  keepSession(await send("/session", { method: "POST", headers: { Authorization: `Bearer ${token}` } }));
}

export async function signOut() {
  // A refresh that is under way would report the end of the session as trouble.
  beginVisit();
  // Without the page's half, a session that the farm could not be told about is of no use.
  await act("/session/end").catch(() => {});
  dropSession("");
}

/**
 * The number in an address such as /runs/12.
 * @param {string} key
 * @param {string} noun
 */
export function numberIn(key, noun) {
  if (!/^\d{1,18}$/.test(key)) throw new ApiError(404, `there is no ${noun} "${key}"`);
  return key;
}
