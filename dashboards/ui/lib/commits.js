// A commit as every page shows it. Its subject, author and link are looked up together with those of the page's other commits.

import { ask } from "./api.js";
import { fill, h } from "./dom.js";
import { shortCommit } from "./format.js";
import { visitSignal } from "./navigation.js";

/** @typedef {{project: string, sha: string}} Name */
/** @typedef {Rows["commits"] | undefined} Details */

/** The limit on a query's parameter, less the brackets. */
const mostBytes = 4094;

/** @type {WeakMap<AbortSignal, Map<string, Details>>} What each visit has learnt, so that a live page asks once. */
const learnt = new WeakMap();
/** @type {{key: string, draw: (details: Details) => void}[]} */
let waiting = [];
/** @type {Promise<unknown>} */
let lookups = Promise.resolve();

/**
 * The short hash, which links to the forge. Pointing at it shows the subject and the author.
 * @param {string} project
 * @param {string | null | undefined} sha
 * @param {boolean} [dirty]
 */
export const commitHash = (project, sha, dirty) => (sha ? commit({ project, sha }, dirty, false) : null);

/**
 * The short hash, followed by the subject and the author. A table's cell cuts those short.
 * @param {string} project
 * @param {string | null | undefined} sha
 * @param {boolean} [dirty]
 */
export const commitLine = (project, sha, dirty) => (sha ? commit({ project, sha }, dirty, true) : null);

/**
 * The commits between which a step lies.
 * @param {string} project
 * @param {{good_commit: Words, bad_commit: Words}} step
 */
export const commitRange = (project, { good_commit, bad_commit }) =>
  good_commit && bad_commit && [commitHash(project, good_commit), " to ", commitHash(project, bad_commit)];

/** Settles once the commits that have been made so far have their details. */
export const commitsDescribed = () => lookups;

/**
 * @param {Name} name
 * @param {boolean | undefined} dirty
 * @param {boolean} spelledOut
 */
function commit(name, dirty, spelledOut) {
  const element = h("span", { class: "commit" });
  /** @param {Details} details */
  function draw(details) {
    const { subject, author, url } = details ?? {};
    const hash = h("code", {}, shortCommit(name.sha));
    element.title = [name.sha, subject, author].filter(Boolean).join("\n");
    fill(
      element,
      url && /^https?:\/\//.test(url) ? h("a", { href: url, rel: "noreferrer" }, hash) : hash,
      dirty && h("span", { class: "muted" }, " modified"),
      spelledOut &&
        (subject || author) && [
          " ",
          h(
            "span",
            { class: "subject" },
            h("bdi", {}, subject),
            author && h("span", { class: "muted" }, " by ", h("bdi", {}, author)),
          ),
        ],
    );
  }
  const key = JSON.stringify(name);
  draw(known().get(key));
  if (known().has(key)) return element;
  if (waiting.length === 0) lookups = Promise.all([lookups, Promise.resolve().then(lookUp)]);
  waiting.push({ key, draw });
  return element;
}

function known() {
  const found = learnt.get(visitSignal()) ?? new Map();
  learnt.set(visitSignal(), found);
  return found;
}

async function lookUp() {
  const [asked, found] = [waiting, known()];
  waiting = [];
  // A page is whole without the details, and has its own way to say that the farm is in trouble.
  await Promise.allSettled(
    batches(new Set(asked.map(({ key }) => key))).map(async (keys) => {
      const { rows } = await ask("commits", { commits: `[${keys}]` });
      for (const key of keys) found.set(key, undefined);
      for (const row of rows) found.set(JSON.stringify({ project: row.project, sha: row.commit_sha }), row);
    }),
  );
  for (const { key, draw } of asked) draw(found.get(key));
}

/** @param {Set<string>} keys */
function batches(keys) {
  /** @type {string[][]} */
  const all = [];
  let room = 0;
  for (const key of keys) {
    const size = new TextEncoder().encode(key).length + 1;
    if (size > room) {
      all.push([]);
      room = mostBytes;
    }
    all.at(-1)?.push(key);
    room -= size;
  }
  return all;
}
