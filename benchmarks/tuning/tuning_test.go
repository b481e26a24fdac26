package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAKernelWithTwoChipsIsSearchedWarm(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"one-a", "two-a", "two-b"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+".csv"), []byte("x,time_ms\n1,4\n2,\n3,1\n"), 0o600))
	}
	spaces, err := load(filepath.Join(folder, "*.csv"))
	require.NoError(t, err)
	require.Equal(t, 2*5*3, options{seeds: 2, machines: 1, budget: 12}.searchAll(spaces))
	text := table(spaces, 12)
	require.Contains(t, text, "| one-a | 1.000 | 1.000 | 1.000 | 1.000 | 1.000 | 1.000 | |\n")
	require.Contains(t, text, "| **Mean** | 1.000 | 1.000 | 1.000 | 1.000 | 1.000 | 1.000 | 1.000 |\n")
}
