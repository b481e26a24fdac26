package search

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// grid has parameters p0, p1… with the values 1 to values.
func grid(parameters, values int) (list []Parameter) {
	for p := range parameters {
		list = append(list, Parameter{Name: fmt.Sprint("p", p)})
		for value := range values {
			list[p].Values = append(list[p].Values, strconv.Itoa(value+1))
		}
	}
	return list
}

func mustSpace(t testing.TB, parameters []Parameter, where Where) *Space {
	space, err := NewSpace(parameters, where)
	require.NoError(t, err)
	return space
}

func TestASmallSpaceIsExhaustedWithoutARepeat(t *testing.T) {
	listed, err := ListSpace([]Config{{"a": "1", "b": "x"}, {"a": "2"}, {"b": "x", "a": "1"}, {"a": "4", "b": "true"}})
	require.NoError(t, err)
	below := func(c []int) bool { return c[0] < c[2] }
	for name, c := range map[string]struct {
		space *Space
		size  int
	}{
		"free":          {mustSpace(t, grid(3, 3), Where{}), 27},
		"where":         {mustSpace(t, grid(3, 4), Where{Holds: below}), 24},
		"reads":         {mustSpace(t, grid(3, 4), Where{below, []string{"p0", "p2"}}), 24},
		"one point":     {mustSpace(t, grid(2, 1), Where{}), 1},
		"no parameters": {mustSpace(t, nil, Where{}), 1},
		"listed":        {listed, 3},
	} {
		size, exact := c.space.Size()
		require.True(t, exact, name)
		require.EqualValues(t, c.size, size, name)
		for _, cost := range []func(Config) float64{bowl, func(Config) float64 { return 1 }, func(Config) float64 { return 0 }} {
			require.Len(t, run(t, c.space, Options{}, 100, cost), c.size, name)
		}
	}
}

func TestAnEmptySpaceIsToldApart(t *testing.T) {
	calls := 0
	never := func([]int) bool { calls++; return false }
	_, err := NewSpace(grid(9, 10), Where{never, []string{"p1", "p7"}})
	require.ErrorIs(t, err, ErrEmpty)
	require.ErrorContains(t, err, "no combination of values satisfies where")
	require.Equal(t, 100, calls)

	_, err = NewSpace(grid(9, 10), Where{Holds: never})
	require.ErrorIs(t, err, ErrEmpty)
	require.ErrorContains(t, err, "drawn at random")

	_, err = NewSpace([]Parameter{{Name: "TILE"}}, Where{})
	require.ErrorIs(t, err, ErrEmpty)
	require.ErrorContains(t, err, "TILE has no values")
	_, err = ListSpace(nil)
	require.ErrorIs(t, err, ErrEmpty)
}

func TestRepeatsInADefinitionAreRefused(t *testing.T) {
	_, err := NewSpace([]Parameter{{"A", []string{"1", "2", "1"}}}, Where{})
	require.EqualError(t, err, "A has the value 1 twice")
	_, err = NewSpace([]Parameter{{"A", []string{"1"}}, {"A", []string{"2"}}}, Where{})
	require.EqualError(t, err, "the parameter A is given twice")
}

func TestOnePointInAMillionIsFound(t *testing.T) {
	// A thousand of a billion points are allowed, and none has an allowed neighbour.
	space := mustSpace(t, grid(9, 10), Where{Holds: func(c []int) bool {
		return [6]int(c[:6]) == [6]int(c[3:])
	}})
	size, exact := space.Size()
	require.False(t, exact)
	require.InEpsilon(t, 1000, size, 0.7)
	budget := len(space.pool) + 2
	require.Len(t, run(t, space, Options{}, budget, bowl), budget)
}

func TestASpaceTooLargeToNumberIsSearched(t *testing.T) {
	space := mustSpace(t, grid(30, 8), Where{Holds: func(c []int) bool { return c[0] <= c[29] }})
	require.Len(t, run(t, space, Options{}, 12, bowl), 12)
}

func TestShuffledIsAPermutation(t *testing.T) {
	for _, size := range []uint64{1, 2, 3, 64, 65, 1000} {
		seen := map[uint64]bool{}
		for n := range size {
			require.Less(t, shuffled(n, size), size)
			seen[shuffled(n, size)] = true
		}
		require.Len(t, seen, int(size))
	}
}
