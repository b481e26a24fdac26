// Which code the results on a page are of.

import { commitHash } from "../lib/commits.js";
import { day } from "../lib/format.js";
import { muted } from "../lib/widgets.js";

/** @param {Provenance} row Its commit and date, and its branch unless that is the main line. */
export function provenance({ project, commit_sha, commit_time, branch, dirty, mainline }) {
  return [commitHash(project, commit_sha, dirty), !mainline && branch && ` on ${branch}`, muted(` ${day(commit_time)}`)];
}

/** @param {Provenance[]} rows At least one. */
export function provenanceOfAll(rows) {
  const inOrder = rows.toSorted((a, b) => Date.parse(a.commit_time) - Date.parse(b.commit_time));
  const [oldest, newest] = [inOrder[0], inOrder.at(-1)];
  if (!oldest || !newest) return null;
  const alike = oldest.commit_sha === newest.commit_sha && day(oldest.commit_time) === day(newest.commit_time);
  return alike
    ? ["Results of ", provenance(newest), "."]
    : ["Results from ", provenance(oldest), " to ", provenance(newest), "."];
}
