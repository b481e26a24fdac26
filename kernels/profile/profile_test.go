package profile

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

// The tables are some of the columns that Nsight Compute gave on an H200, for the kernels in e2e/profiles/testdata/gpu.
func table(t *testing.T, variant string) []byte {
	content, err := os.ReadFile("testdata/" + variant + ".csv")
	require.NoError(t, err)
	return content
}

func countersOf(t *testing.T, table []byte) map[string]float64 {
	var summary job.Profile
	require.NoError(t, readLaunches(table, &summary))
	require.Equal(t, []job.Function{{Name: "twice", Share: 1}}, summary.Functions)
	values := map[string]float64{}
	for _, c := range summary.Counters {
		values[c.Name] = c.Value
	}
	require.Len(t, values, len(counters))
	return values
}

func TestCountersShowASpillAndAnUncoalescedLoad(t *testing.T) {
	for variant, want := range map[string][]float64{"plain": {0, 4}, "spilling": {50786816, 4}, "strided": {0, 32}} {
		got := countersOf(t, table(t, variant))
		require.Equal(t, want, []float64{got["local-memory traffic"], got["sectors per global load"]}, variant)
	}
}

func TestLaunchesAreAddedUp(t *testing.T) {
	plain, strided := table(t, "plain"), table(t, "strided")
	got := countersOf(t, slices.Concat(plain, bytes.SplitAfter(strided, []byte("\n"))[2]))
	require.Equal(t, 684032.0+417792, got["instructions"])
	require.Equal(t, 18.0, got["sectors per global load"])
	require.Greater(t, got["stalls on global or local memory"], (19.1+156)/2, "the longer launch weighs more")
	require.ErrorContains(t, readLaunches([]byte("==ERROR== no report\n"), new(job.Profile)), "cannot be read")
}

func TestSamplesAreReadWhateverTheNames(t *testing.T) {
	var summary job.Profile
	files := readSamples(`PERF_RECORD_MMAP2 7/7: [0x5000(0x1000) @ 0x2000 fe:00 12 34]: r-xp /my (own) files/a
    250000 cycles:u:      5010 f(int (*)()).constprop.0 (/my (own) files/a)
    100000 cycles:u:      9010 [unknown] (/lib/b.so)
`, &summary)
	require.Equal(t, job.Profile{Event: "cycles", Samples: 2}, summary)
	require.Equal(t, map[place]float64{{0x2010, "f(int (*)())"}: 250000}, files[0].places)
	require.Equal(t, map[place]float64{{0, "[b.so]"}: 100000}, files[1].places)
}
