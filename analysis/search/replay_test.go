package search

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReplaySeesOnlyTheRowsThatItTries(t *testing.T) {
	rows := everyTrial(mustSpace(t, grid(4, 6), Where{}), bowl)
	replay := func(rows []Trial) (*Recording, []int) {
		recording, err := NewRecording(rows)
		require.NoError(t, err)
		return recording, recording.Replay(Options{Seed: 5}, 20, 1)
	}
	recording, tried := replay(rows)
	require.Len(t, tried, 20)

	// Neither the other rows' times nor the order of the file changes anything.
	altered := slices.Clone(rows)
	for i := range altered {
		if !slices.Contains(tried, i) {
			altered[i].Cost = 0.001
		}
	}
	slices.Reverse(altered)
	other, again := replay(altered)
	require.Equal(t, recording.Rows(tried), other.Rows(again))
}

func TestAScoreIsTheShareOfTheOptimum(t *testing.T) {
	rows := []Trial{{Config: Config{"a": "1"}, Cost: 8}, {Config: Config{"a": "2"}, Failed: true}, {Config: Config{"a": "3"}, Cost: 2}}
	recording, err := NewRecording(rows)
	require.NoError(t, err)
	require.Equal(t, []float64{0, 0.25, 1}, []float64{recording.Score([]int{1}), recording.Score([]int{1, 0}), recording.Score([]int{0, 2})})
	require.ElementsMatch(t, []int{0, 1, 2}, recording.Replay(Options{}, 10, 2))

	_, err = NewRecording(append(rows, rows[1]))
	require.ErrorContains(t, err, "rows 1 and 3")
}
