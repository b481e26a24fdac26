package backfills

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
)

func TestCommitsAreTakenCoarseFirst(t *testing.T) {
	line := func(n int) []api.OldCommit { return slices.Repeat([]api.OldCommit{{Branch: "main"}}, n) }
	require.Equal(t, []int{8, 0, 4, 6, 2, 7, 5, 3, 1}, turns(line(9)))
	require.Equal(t, []int{3, 0, 2, 1}, turns([]api.OldCommit{{Branch: "main"}, {}, {}, {Branch: "main"}}))
	for n := range 40 {
		order := slices.Sorted(slices.Values(turns(line(n))))
		require.Len(t, slices.Compact(order), n, "each commit has one turn")
	}
}
