package gitinfo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
)

// Line lists the commits from first to last, both included, so that each is a parent of the next.
// It keeps to first parents wherever they lead to first.
func Line(ctx context.Context, first, last string) ([]api.Revision, error) {
	type node struct {
		parents []string
		subject string
	}
	nodes := map[string]node{}
	for _, commits := range [][]string{{"--ancestry-path", first + ".." + last}, {"--max-count=1", first}} {
		listing := git(ctx, append(append([]string{"rev-list", "--encoding=UTF-8", "--format=%x00%H%x00%P%x00%s"}, commits...), "--")...)
		for line := range strings.SplitSeq(listing, "\n") {
			if fields := strings.SplitN(line, "\x00", 4); len(fields) == 4 {
				nodes[fields[1]] = node{strings.Fields(fields[2]), fields[3]}
			}
		}
	}
	var line []api.Revision
	for sha := last; ; {
		commit := nodes[sha]
		line = append(line, api.Revision{SHA: sha, Subject: shortened(commit.subject), Merge: len(commit.parents) > 1})
		if sha == first {
			slices.Reverse(line)
			return line, nil
		}
		next := slices.IndexFunc(commit.parents, func(parent string) bool { _, known := nodes[parent]; return known })
		if next < 0 {
			return nil, fmt.Errorf("%.12s is no ancestor of %.12s", first, last)
		}
		sha = commit.parents[next]
	}
}
