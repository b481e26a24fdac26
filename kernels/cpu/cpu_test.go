package cpu

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
)

func TestOpenNamesTheBadSetting(t *testing.T) {
	foreign := "neon"
	if runtime.GOARCH == "arm64" {
		foreign = "avx2"
	}
	for want, config := range map[string]protocol.Config{
		"threads must be from 1 to 4096, or 0 for all cores, not -1": {Threads: -1},
		"not 4097":                         {Threads: 4097},
		`unknown option "cpu.pth"`:         {Options: map[string]string{"cpu.pth": "avx2"}},
		`not "sse"`:                        {Options: map[string]string{isa.Option: "sse"}},
		foreign + ", which this CPU lacks": {Options: map[string]string{isa.Option: foreign}},
	} {
		_, err := Backend.Open(config)
		require.ErrorContains(t, err, want)
	}
}

func TestAResultRecordsThePathAndThreadsThatRan(t *testing.T) {
	onEveryPath(t, func(t *testing.T, path isa.Path) {
		device := openPath(t, path, 3)
		for variant, want := range map[string]isa.Path{backend.Tuned: path, backend.Scalar: isa.Portable} {
			spec := untimedSpec(t, "attention-forward", variant, "f32", map[string]int{"batch": 1, "heads": 1, "seq": 4, "head_dim": 4})
			result := measure.Run(spec, device, measure.Options{})
			require.Equal(t, job.OK, result.Status, result.Reason)
			require.Equal(t, string(want), result.Conditions.Path)
			require.Equal(t, 3, result.Conditions.Threads)
		}
	})
}

func TestCeilingsAreRightAtTheirLimitsAndWithRowsLeftOver(t *testing.T) {
	onEveryPath(t, func(t *testing.T, path isa.Path) {
		device := openPath(t, path, 2)
		requireRight(t, device, untimedSpec(t, "peak-flops", backend.Tuned, "f32", map[string]int{"lanes": 3072, "steps": 4096}), measure.Options{})
		requireRight(t, device, untimedSpec(t, "read-bandwidth", backend.Tuned, "f32", map[string]int{"rows": 39}), measure.Options{})
	})
}
