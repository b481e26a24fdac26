// Package seeded gives tests with random inputs a fixed seed, so that a failure repeats. KFARM_TEST_SEED chooses another.
package seeded

import (
	"flag"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Seed is fixed, so that a failure repeats, unless KFARM_TEST_SEED gives another.
func Seed(t testing.TB) int64 {
	text, ok := os.LookupEnv("KFARM_TEST_SEED")
	if !ok {
		return 1
	}
	seed, err := strconv.ParseInt(text, 10, 64)
	require.NoError(t, err, "KFARM_TEST_SEED")
	return seed
}

// Check is rapid.Check from Seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		// Rapid takes nearby seeds for its cases, so nearby test seeds are spread out.
		require.NoError(t, seed.Set(strconv.FormatUint(uint64(Seed(t))*0x9e3779b97f4a7c15, 10)))
	}
	rapid.Check(t, property)
}
