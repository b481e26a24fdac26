package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryQueryRunsAndFindsRows(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Postgres")
	}
	var out strings.Builder
	command := newCommand()
	command.SetOut(&out)
	command.SetArgs([]string{"--dir", filepath.Join(t.TempDir(), "db"), "--results", "32000", "--racks", "1", "--rounds", "1"})
	require.NoError(t, command.ExecuteContext(t.Context()))
	for _, q := range slices.Concat(viewQueries, dashboardQueries(), diffQueries) {
		rows := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(q.name) + `  +(\d+) `).FindStringSubmatch(out.String())
		require.NotNil(t, rows, q.name)
		require.Equal(t, q.fixed["words"] != "", rows[1] == "0", "%s has %s rows", q.name, rows[1])
	}
}
