package diffs

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/phrase"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// kind is what a name stands for. Each can be written before a name, with a colon, which no branch or tag can hold.
type kind string

const (
	commitKind  kind = "commit"
	branchKind  kind = "branch"
	machineKind kind = "machine"
	runKind     kind = "run"
)

// target is a name that has been found.
type target struct {
	kind kind
	name string
	note string
}

func (t target) String() string {
	if t.kind == commitKind {
		return "commit " + short(t.name)
	}
	return string(t.kind) + " " + t.name
}

var (
	fullHash     = regexp.MustCompile(`^[0-9a-f]{40,}$`)
	abbreviation = regexp.MustCompile(`^[0-9a-fA-F]+$`)
)

const shortestHash = 4

func short(commit string) string {
	if fullHash.MatchString(commit) {
		return commit[:12]
	}
	return commit
}

// findProject checks a project's name. Without one it gives the only project that has measured one of git's commits, or the farm's only one.
func findProject(ctx context.Context, pool *db.Pool, name string, commits ...string) (string, error) {
	if name == "" {
		measured, err := db.Column[string](ctx, pool, `SELECT DISTINCT project FROM kfarm.runs run WHERE commit_sha = ANY ($1) AND commit_sha <> '' AND `+hasResults, commits)
		if err != nil {
			return "", err
		} else if len(measured) == 1 {
			return measured[0], nil
		}
	}
	projects, err := db.Column[string](ctx, pool, `
		SELECT project FROM (SELECT DISTINCT project FROM kfarm.runs) p
		WHERE (SELECT true FROM kfarm.runs run WHERE project = p.project AND `+hasResults+` LIMIT 1) ORDER BY 1`)
	switch {
	case err != nil || slices.Contains(projects, name):
		return name, err
	case len(projects) == 0:
		return "", db.Errorf(db.ErrNotFound, "the farm has no results yet")
	case name != "":
		return "", db.Errorf(db.ErrNotFound, "there are no results of a project %q, only of %s", name, someOf(projects))
	case len(projects) > 1:
		return "", db.Errorf(db.ErrInvalid, "say which project, as with --project: the farm has %s", someOf(projects))
	default:
		return projects[0], nil
	}
}

func someOf(names []string) string { return phrase.List(names, 10) }

// resolve finds what a name stands for. Git's commit comes before the farm's branch of that name, if it has been measured.
func (d *differ) resolve(ctx context.Context, ref api.Ref) (target, error) {
	name, wanted := strings.TrimSpace(ref.Name), kind("")
	if prefix, rest, found := strings.Cut(name, ":"); found && slices.Contains([]kind{commitKind, branchKind, machineKind, runKind}, kind(prefix)) {
		name, wanted = rest, kind(prefix)
	}
	if wanted == runKind {
		id, err := strconv.ParseInt(name, 10, 64)
		if err != nil {
			return target{}, db.Errorf(db.ErrInvalid, "%q is not a run's number", name)
		}
		return target{kind: runKind, name: fmt.Sprint(id)}, nil
	}
	exact, err := db.All[struct {
		Kind kind
		Name string
	}](ctx, d.pool, `
		SELECT 'commit', coalesce(same_as, sha) FROM kfarm.commits WHERE (project, sha) = ($1, $2)
		UNION ALL (SELECT 'branch', branch FROM kfarm.runs WHERE project = $1 AND coalesce(branch, '') = $2 AND $2 <> '' LIMIT 1)
		UNION ALL SELECT DISTINCT 'machine', name FROM kfarm.machines WHERE name = $2`, d.Project, name)
	if err != nil {
		return target{}, err
	}
	var found []target
	for _, match := range exact {
		if wanted == "" || wanted == match.Kind {
			found = append(found, target{kind: match.Kind, name: match.Name})
		}
	}
	if ref.GitCommit != "" && (wanted == "" || wanted == commitKind) {
		if found, err = d.preferGit(ctx, name, ref.GitCommit, found); err != nil {
			return target{}, err
		}
	}
	switch {
	case len(found) > 1:
		return target{}, db.Errorf(db.ErrInvalid, "%q is both a %s and a %s: write %[2]s:%[4]s or %[3]s:%[4]s", name, found[0].kind, found[1].kind, name)
	case len(found) == 1 && (found[0].kind != commitKind || !abbreviation.MatchString(name)):
		return found[0], nil
	case len(found) == 1:
		// A full hash may be known as an ancestor, while its results are filed under an abbreviation.
		commits, err := d.measuredCommits(ctx, found[0].name)
		if len(commits) == 1 {
			found[0].name = commits[0]
		}
		return found[0], err
	case abbreviation.MatchString(name) && (wanted == "" || wanted == commitKind):
		return d.expand(ctx, strings.ToLower(name))
	default:
		return target{}, d.unknown(ctx, cmp.Or(string(wanted), "commit, branch or machine"), name)
	}
}

// preferGit adds git's reading of a name to the farm's.
func (d *differ) preferGit(ctx context.Context, name, commit string, found []target) ([]target, error) {
	measured, err := d.measuredCommits(ctx, commit)
	machines := slices.DeleteFunc(slices.Clone(found), func(t target) bool { return t.kind != machineKind })
	switch {
	case err != nil:
		return nil, err
	case len(measured) > 0:
		return append(machines, target{kind: commitKind, name: measured[0]}), nil
	case len(found) == 0:
		return nil, db.Errorf(db.ErrNotFound, "%s is commit %s, which has no results in the project %s: measure it with kfarm run --commit, or use kfarm compare", name, short(commit), d.Project)
	case found[0].kind == branchKind:
		found[0].note = fmt.Sprintf("git has %s at %s, which has no results, so the branch's last measured commit stands for it", name, short(commit))
	}
	return found, nil
}

// measuredCommits lists the commits with runs whose hashes start with a prefix, or that are filed under 7 or more of its first digits.
func (d *differ) measuredCommits(ctx context.Context, prefix string) ([]string, error) {
	return db.Column[string](ctx, d.pool, `
		SELECT DISTINCT ON (commit_time) name FROM kfarm.runs run,
			LATERAL (SELECT coalesce(same_as, sha) AS name FROM kfarm.commits WHERE (project, sha) = (run.project, run.commit_sha)) c
		WHERE project = $1 AND NOT tuning AND (starts_with(name, $2) OR length(name) >= 7 AND starts_with($2, name))
		ORDER BY commit_time DESC`, d.Project, prefix)
}

func (d *differ) expand(ctx context.Context, prefix string) (target, error) {
	if len(prefix) < shortestHash {
		return target{}, db.Errorf(db.ErrInvalid, "%q is too short for a commit's hash, which needs %d digits; a run's number is written run:NUMBER", prefix, shortestHash)
	}
	commits, err := d.measuredCommits(ctx, prefix)
	switch {
	case err != nil:
		return target{}, err
	case len(commits) == 0:
		return target{}, d.unknown(ctx, "commit", prefix)
	case len(commits) > 1:
		return target{}, db.Errorf(db.ErrInvalid, "%s is ambiguous: it could be %s", prefix, someOf(commits))
	default:
		return target{kind: commitKind, name: commits[0]}, nil
	}
}

func (d *differ) unknown(ctx context.Context, what, name string) error {
	branches, err := db.Column[string](ctx, d.pool, `
		SELECT branch FROM kfarm.runs WHERE project = $1 AND branch IS NOT NULL GROUP BY branch ORDER BY max(id) DESC`, d.Project)
	if err != nil {
		return err
	}
	return db.Errorf(db.ErrNotFound, "the project %s has no results of a %s %q (its branches: %s)", d.Project, what, name, cmp.Or(someOf(branches), "none"))
}
