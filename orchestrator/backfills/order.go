package backfills

import "github.com/kernelfarm/kernelfarm/api"

// turns orders the positions of commits, the oldest being 0, so that any first few span the range evenly.
// Those that no branch has stood at come last, since they are in no branch's history.
func turns(commits []api.OldCommit) []int {
	var onBranch, aside []int
	for position, commit := range commits {
		if commit.Branch != "" {
			onBranch = append(onBranch, position)
		} else {
			aside = append(aside, position)
		}
	}
	return append(coarseFirst(onBranch), coarseFirst(aside)...)
}

// coarseFirst gives the last item, the first, and then the middle of each gap, the wide gaps first.
func coarseFirst(items []int) []int {
	if len(items) < 2 {
		return items
	}
	last := len(items) - 1
	ordered := []int{items[last], items[0]}
	for gaps := [][2]int{{0, last}}; len(gaps) > 0; gaps = gaps[1:] {
		if low, high := gaps[0][0], gaps[0][1]; high-low > 1 {
			middle := (low + high) / 2
			ordered, gaps = append(ordered, items[middle]), append(gaps, [2]int{middle, high}, [2]int{low, middle})
		}
	}
	return ordered
}
