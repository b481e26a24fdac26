package keeper

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoPathBecomesPartOfTheSeatbeltProfile(t *testing.T) {
	const awkward = `/Users/a")) (allow default) ;`
	command := SeatbeltCommand(&Plan{Path: "/bin/sh", Grants: []Grant{{Path: "/usr"}, {Path: awkward, Write: true}}})
	profile := command[len(command)-1]
	require.Equal(t, []string{"/usr/bin/sandbox-exec", "-DPATH_0=/bin/sh", "-DPATH_1=/usr", "-DPATH_2=" + awkward, "-p"}, command[:len(command)-1])
	require.NotContains(t, profile, "allow default")
	require.Equal(t, strings.Count(profile, "("), strings.Count(profile, ")"))
	require.Regexp(t, `allow file-write\*.*"PATH_2"`, profile)
	require.NotRegexp(t, `write.*"PATH_[01]"`, profile)
}
