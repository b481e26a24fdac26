package supervise

import (
	"cmp"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// recordSettings is not left to the runner, since a crash under other settings must not be filed with the default ones either.
func (s *Supervisor) recordSettings(trials []*trial) {
	for _, t := range trials {
		if t.result != nil {
			t.result.Conditions.Settings = job.CleanReason(backend.Settings(s.Config, t.spec))
			t.result.Conditions.OS = job.CleanReason(host.OS())
			t.result.Conditions.Reference = referenceDigest(t.dir, t.spec)
			t.result.Conditions.Toolchain = cmp.Or(t.result.Conditions.Toolchain, job.CleanReason(t.toolchain))
		}
	}
}
