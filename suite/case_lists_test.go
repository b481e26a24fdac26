package suite

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACaseThatMatchesNothingWholeIsAList(t *testing.T) {
	parsed, err := Parse("s", "suite: s\nbenchmarks:\n- {name: a, command: x}\n- {name: b, command: x}\n- {name: c, command: x}\n- {name: 'a,b', command: x}\n")
	require.NoError(t, err)
	for value, want := range map[string][]string{
		"a":      {"a"},
		"a,b":    {"a,b"},
		"a,*":    {"a,*"},
		"b,c":    {"b", "c"},
		"c, b*,": {"c", "b*"},
		",":      {","},
	} {
		require.Equal(t, want, SplitCases([]string{value}, parsed.HasCase), value)
	}
	_, err = parsed.Select(Filter{Cases: SplitCases([]string{"b,typo"}, parsed.HasCase)})
	require.ErrorContains(t, err, `case "typo" matches nothing`)

	for value, want := range map[string]struct{ jobs, results []string }{
		"c,b":      {[]string{"b", "c"}, []string{"b/x", "b/y", "b/f<1,2>", "c/x"}},
		"b/y,c/x":  {[]string{"b", "c"}, []string{"b/y", "c/x"}},
		"b/y,c":    {[]string{"b", "c"}, []string{"b/y", "c/x"}},
		"b/f<1,2>": {[]string{"b"}, []string{"b/f<1,2>"}},
	} {
		filter, err := parsed.Producing(value, Filter{})
		require.NoError(t, err, value)
		require.Equal(t, want.jobs, filter.Cases, value)
		follows := Following(value, filter)
		require.Equal(t, want.results, slices.DeleteFunc([]string{"b/x", "b/y", "b/f<1,2>", "c/x"}, func(name string) bool { return !follows(name) }), value)
	}
	_, err = parsed.Producing("b,typo", Filter{})
	require.ErrorContains(t, err, `case "typo" matches nothing`)
}
