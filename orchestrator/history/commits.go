package history

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// RecordCommits gives new commits their places in history, and moves their descendants, with all their results, after them.
func RecordCommits(ctx context.Context, pool *db.Pool, ancestry api.Ancestry) (done api.CommitsRecorded, err error) {
	if ancestry.Forge != nil && !api.ValidCommitURL(ancestry.Forge.CommitURL) {
		return done, db.Errorf(db.ErrInvalid, "commit_url must be an http or https address that ends in a slash, without credentials or a query")
	}
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.ImportsLock); err != nil {
			return err
		}
		// The table can grow a thousandfold in this transaction, after its statements were planned.
		if _, err := tx.Exec(ctx, `SET LOCAL enable_seqscan = off`); err != nil {
			return err
		}
		added, err := db.Column[string](ctx, tx, addCommits, ancestry.Project, ancestry.Commits)
		if done.Added = len(added); err != nil {
			return err
		}
		affected, err := db.All[commitNode](ctx, tx, withDescendants, ancestry.Project, added)
		if err != nil {
			return err
		}
		ordered, err := parentsFirst(affected)
		if err != nil {
			return err
		}
		batch := new(pgx.Batch)
		for _, commit := range ordered {
			batch.Queue(placeCommit, pgx.StrictNamedArgs{"project": ancestry.Project, "sha": commit.SHA, "is_new": commit.IsNew, "parents": commit.Parents})
		}
		batch.Queue(addAliases, ancestry.Project, ancestry.Commits)
		batch.Queue(addDetails, ancestry.Project, ancestry.Commits)
		if forge := ancestry.Forge; forge != nil {
			batch.Queue(setForge, ancestry.Project, forge.CommitURL, forge.FromCI)
		}
		return tx.SendBatch(ctx, batch).Close()
	})
	return done, err
}

// sentCommits reads []api.Commit, which is JSON's null if it is nil.
const sentCommits = `jsonb_to_recordset(nullif($2::jsonb, 'null')) AS sent (sha text, committed_at timestamptz, parents text[], aliases text[], subject text, author text)`

// addCommits keeps the first description of a commit. Until it is placed, a new one is out of every other's way.
const addCommits = `
	INSERT INTO kfarm.commits AS c (project, sha, committed_at, parents, commit_time)
	SELECT DISTINCT ON (sha) $1::text, sha, committed_at, coalesce(parents, '{}'), '-infinity'::timestamptz FROM ` + sentCommits + `
	WHERE (SELECT committed_at FROM kfarm.commits WHERE (project, sha) = ($1, sent.sha)) IS NULL
	ON CONFLICT (project, sha) DO UPDATE SET committed_at = excluded.committed_at, parents = excluded.parents WHERE c.same_as IS NULL
	RETURNING sha`

const withDescendants = `
	WITH RECURSIVE affected AS (
		SELECT new.sha, parents, committed_at FROM unnest($2::text[]) AS new (sha), LATERAL (
			SELECT * FROM kfarm.commits WHERE (project, sha) = ($1, new.sha) OFFSET 0) described
		UNION
		SELECT child.sha, child.parents, child.committed_at FROM affected, LATERAL (
			SELECT * FROM kfarm.commits WHERE parents @> ARRAY[affected.sha] OFFSET 0) child
		WHERE child.project = $1)
	SELECT sha, parents, sha IN (SELECT unnest($2)) FROM affected ORDER BY committed_at, sha`

// placeCommit puts a commit at its own date, but after its parents. A date in the future is certainly wrong, and counts as now.
const placeCommit = `
	UPDATE kfarm.commits c SET commit_time = kfarm.free_commit_time(@project, @sha,
		greatest(CASE WHEN @is_new THEN least(c.committed_at, now()) END, parent.latest + interval '1 microsecond'))
	FROM (
		SELECT max((SELECT commit_time FROM kfarm.commits WHERE (project, sha) = (@project, named.sha) AND committed_at IS NOT NULL)) AS latest
		FROM unnest(@parents::text[]) AS named (sha)) parent
	WHERE (c.project, c.sha) = (@project, @sha) AND (@is_new OR c.commit_time <= parent.latest)`

const addAliases = `
	INSERT INTO kfarm.commits AS c (project, sha, same_as, commit_time)
	SELECT DISTINCT ON (alias) $1::text, alias, target.sha, target.commit_time FROM ` + sentCommits + `
	CROSS JOIN unnest(sent.aliases) AS alias, LATERAL (SELECT * FROM kfarm.commits WHERE (project, sha) = ($1, sent.sha) OFFSET 0) target
	WHERE target.committed_at IS NOT NULL
	ON CONFLICT (project, sha) DO UPDATE SET same_as = excluded.same_as, commit_time = excluded.commit_time
	WHERE c.committed_at IS NULL AND c.same_as IS NULL`

// addDetails also serves commits that were first described without any.
const addDetails = `
	UPDATE kfarm.commits c SET subject = coalesce(sent.subject, ''), author = coalesce(sent.author, '') FROM ` + sentCommits + `
	WHERE (c.project, c.sha) = ($1, sent.sha) AND (c.subject, c.author) = ('', '') AND coalesce(sent.subject, sent.author) IS NOT NULL`

const setForge = `
	INSERT INTO kfarm.projects AS p (project, commit_url, commit_url_from_ci) VALUES ($1, $2, $3)
	ON CONFLICT (project) DO UPDATE SET commit_url = excluded.commit_url, commit_url_from_ci = excluded.commit_url_from_ci
	WHERE excluded.commit_url_from_ci OR NOT p.commit_url_from_ci`

type commitNode struct {
	SHA     string
	Parents []string
	IsNew   bool
}

// parentsFirst sorts commits so that each follows those of its parents that are among them.
func parentsFirst(commits []commitNode) ([]commitNode, error) {
	children, waitingFor := map[string][]commitNode{}, map[string]int{}
	for _, commit := range commits {
		for _, parent := range commit.Parents {
			children[parent] = append(children[parent], commit)
		}
	}
	for _, commit := range commits {
		for _, child := range children[commit.SHA] {
			waitingFor[child.SHA]++
		}
	}
	isWaiting := func(commit commitNode) bool { return waitingFor[commit.SHA] > 0 }
	ordered := slices.DeleteFunc(slices.Clone(commits), isWaiting)
	for i := 0; i < len(ordered); i++ {
		for _, child := range children[ordered[i].SHA] {
			if waitingFor[child.SHA]--; !isWaiting(child) {
				ordered = append(ordered, child)
			}
		}
	}
	if stuck := slices.IndexFunc(commits, isWaiting); stuck >= 0 {
		return nil, db.Errorf(db.ErrInvalid, "the ancestors of commit %s form a cycle", commits[stuck].SHA)
	}
	return ordered, nil
}
