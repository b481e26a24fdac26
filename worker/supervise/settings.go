package supervise

import "github.com/kernelfarm/kernelfarm/job"

// recordSettings is not left to the runner, since a crash under other settings must not be filed with the default ones either.
func (s *Supervisor) recordSettings(trials []*trial) {
	for _, t := range trials {
		if t.result != nil {
			t.result.Conditions.Settings = job.CleanReason(s.Config.Settings(t.spec))
			t.result.Conditions.Toolchain = job.CleanReason(t.toolchain)
		}
	}
}
