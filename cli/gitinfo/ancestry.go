package gitinfo

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

// Ancestry describes the commits of the repository in dir ("" for the current one) that names stand for, and up to so
// many of their newest ancestors, oldest first. A name counts if it is a hash, an abbreviated one or a tag: a branch
// stands for another commit tomorrow. Without git, or a repository that knows the names, there is nothing.
func Ancestry(ctx context.Context, dir string, ancestors int, names ...string) []api.Commit {
	aliases, tips := resolveAll(ctx, dir, names)
	if len(tips) == 0 {
		return nil
	}
	// The walk may end before it reaches an old tip.
	listing := pipe(ctx, dir, tips, "rev-list", "--header", "--encoding=UTF-8", "--stdin", fmt.Sprint("--max-count=", ancestors)) +
		pipe(ctx, dir, tips, "rev-list", "--header", "--encoding=UTF-8", "--stdin", "--no-walk")
	var commits []api.Commit
	seen := map[string]bool{}
	for record := range strings.SplitSeq(listing, "\x00") {
		if commit, ok := parseCommit(record); ok && !seen[commit.SHA] {
			seen[commit.SHA], commit.Aliases = true, aliases[commit.SHA]
			commits = append(commits, commit)
		}
	}
	slices.Reverse(commits)
	return commits
}

// resolveAll asks one process, since an import can name thousands of commits.
func resolveAll(ctx context.Context, dir string, names []string) (aliases map[string][]string, shas []string) {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return name == "" || strings.ContainsAny(name, " \r\n\x00~^:@")
	})
	var questions []string
	for _, name := range names {
		questions = append(questions, name+"^{commit}", "refs/tags/"+name+"^{commit}")
	}
	answers := strings.Split(pipe(ctx, dir, questions, "cat-file", "--batch-check=%(objectname)"), "\n")
	if len(answers) <= len(questions) {
		return nil, nil
	}
	aliases = map[string][]string{}
	for i, name := range names {
		sha, tagged := answers[2*i], answers[2*i+1]
		// An unknown name is answered with itself, a space and a word.
		if strings.Contains(sha, " ") || (sha != tagged && !strings.HasPrefix(sha, strings.ToLower(name))) {
			continue
		}
		if shas = append(shas, sha); name != sha {
			aliases[sha] = append(aliases[sha], name)
		}
	}
	return aliases, shas
}

// parseCommit reads a hash and the commit's own header, which names its parents even where a shallow clone lacks them.
func parseCommit(record string) (commit api.Commit, ok bool) {
	header, message, _ := strings.Cut(record, "\n\n")
	// Git indents each line of the message, the empty ones too.
	subject, _, _ := strings.Cut(message, "\n    \n")
	commit.Subject = shortened(strings.Join(strings.Fields(subject), " "))
	commit.SHA, header, _ = strings.Cut(header, "\n")
	for line := range strings.Lines(header) {
		switch fields := strings.Fields(line); {
		case strings.HasPrefix(line, "parent ") && len(fields) == 2:
			commit.Parents = append(commit.Parents, fields[1])
		case strings.HasPrefix(line, "author "):
			name, _, _ := strings.Cut(strings.TrimPrefix(line, "author "), "<")
			commit.Author = shortened(strings.TrimSpace(name))
		case strings.HasPrefix(line, "committer ") && len(fields) > 2:
			// A date that cannot be read, or written as JSON, is taken as 1970, which puts the commit just after its parents.
			seconds, err := strconv.ParseUint(fields[len(fields)-2], 10, 37)
			if err != nil {
				seconds = 0
			}
			commit.CommittedAt, ok = time.Unix(int64(seconds), 0).UTC(), true
		}
	}
	return commit, ok
}

// shortened cuts a subject or a name to what the API takes.
func shortened(text string) string { return fmt.Sprintf("%.*s", api.MaxSubject, text) }

func pipe(ctx context.Context, dir string, lines []string, args ...string) string {
	cmd := exec.CommandContext(ctx, "git", args...)
	// A partial clone would otherwise ask its server for each hash that it lacks.
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "GIT_NO_LAZY_FETCH=1")
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	output, err := cmd.Output()
	if err != nil {
		return ""
	}
	return string(output)
}
