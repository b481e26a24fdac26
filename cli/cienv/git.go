package cienv

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
)

// fetchLimit is long enough for the whole history of a large repository.
const fetchLimit = 10 * time.Minute

func git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	var complaint bytes.Buffer
	// Nobody is there to type a password, and git's helpers can outlive it.
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), "GIT_TERMINAL_PROMPT=0"), &complaint, time.Second
	output, err := cmd.Output()
	if err != nil {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(complaint.String()), "\n")
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, firstLine)
	}
	return strings.TrimSpace(string(output)), nil
}

// answer is for questions that git answers with a failure when there is nothing to say.
func answer(ctx context.Context, args ...string) string {
	output, _ := git(ctx, args...)
	return output
}

// parentsOf reads the commit itself, since a shallow clone hides the parents from every other command.
func parentsOf(ctx context.Context, commit string) (parents []string) {
	header, _, _ := strings.Cut(answer(ctx, "cat-file", "commit", "--end-of-options", commit), "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if parent, found := strings.CutPrefix(line, "parent "); found {
			parents = append(parents, parent)
		}
	}
	return parents
}

func isShallow(ctx context.Context) bool {
	return answer(ctx, "rev-parse", "--is-shallow-repository") == "true"
}

// cutOff lists the commits among those of git's revision range whose parents the clone lacks.
func cutOff(ctx context.Context, revisions ...string) []string {
	roots := strings.Fields(answer(ctx, append([]string{"rev-list", "--max-parents=0"}, revisions...)...))
	return slices.DeleteFunc(roots, func(root string) bool { return len(parentsOf(ctx, root)) == 0 })
}

// remote is where the clone came from. It is "" if the repository has none.
type remote string

func ownRemote(ctx context.Context) remote {
	names := strings.Fields(answer(ctx, "remote"))
	if slices.Contains(names, "origin") {
		return "origin"
	}
	if len(names) == 0 {
		return ""
	}
	return remote(names[0])
}

func (r remote) tracking(branch string) string { return join("refs/remotes", string(r), branch) }

// fetch keeps a full clone full, whatever the depth.
func (r remote) fetch(ctx context.Context, depth int, wanted ...string) error {
	if r == "" {
		return errNoRemote
	}
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if depth > 0 && isShallow(ctx) {
		args = append(args, "--depth", strconv.Itoa(depth))
	}
	_, err := git(ctx, slices.Concat(args, []string{"--", string(r)}, wanted)...)
	return err
}

func (r remote) fetchBranch(ctx context.Context, branch string) error {
	if _, err := git(ctx, "check-ref-format", "refs/heads/"+branch); err != nil {
		return fmt.Errorf("%q cannot be the name of a branch", branch)
	}
	depth := firstDepth
	if gitinfo.Resolve(ctx, r.tracking(branch)) != "" {
		// A depth would cut off history that the clone has.
		depth = 0
	}
	return r.fetch(ctx, depth, "+refs/heads/"+branch+":"+r.tracking(branch))
}

// fetchCommit does nothing if the clone has the commit.
func (r remote) fetchCommit(ctx context.Context, commit string) error {
	if gitinfo.Resolve(ctx, commit) != "" {
		return nil
	}
	return r.fetch(ctx, 1, commit)
}

// defaultBranch asks the clone, which only knows if "git clone" made it.
func (r remote) defaultBranch(ctx context.Context) string {
	return strings.TrimPrefix(answer(ctx, "symbolic-ref", "--quiet", r.tracking("HEAD")), r.tracking(""))
}
