package suite

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const oneCommand = "suite: s\nbenchmarks: [{name: b, command: c}]\n"

func TestRenamesCoverWholePartsOfAName(t *testing.T) {
	suite, err := Parse("", oneCommand+"renamed: {a: b, a/odd: c/even}")
	require.NoError(t, err)
	for old, renamed := range map[string]string{"a": "b", "a/x/y": "b/x/y", "a/odd/1": "c/even/1"} {
		require.Equal(t, renamed, suite.Succession.NewName(old))
		require.Equal(t, []string{old}, suite.Succession.OldNames(renamed))
	}
	require.Equal(t, "ab", suite.Succession.NewName("ab"))
	require.Empty(t, suite.Succession.OldNames("b/odd"), "a/odd went elsewhere")
	require.Equal(t, "a", suite.Succession.Since(suite.Succession).NewName("a"), "the base already has the new names")
}

func TestBadSuccessionsAndThresholdsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		oneCommand + "renamed: {a: b, b: a}":                                     `line 3: "a" is renamed to "b", which is itself renamed`,
		oneCommand + "renamed: {a: a}":                                           "renamed to itself",
		oneCommand + "renamed: [a]":                                              "renamed must be a mapping",
		oneCommand + "retired: [{a: b}]":                                         "retired must be",
		"suite: s\nbenchmarks: [{name: b, command: c, thresholds: {cycles: 1}}]": "write max_ or min_",
	} {
		_, err := Parse("", text)
		require.ErrorContains(t, err, want)
	}
}
