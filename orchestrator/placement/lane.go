package placement

import (
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Lane is the standing of the jobs that one machine works through for a run.
type Lane struct {
	RunID        int64
	MachineID    string
	WaitingSince *time.Time
	QueueTimeout job.Seconds
	Grace        job.Seconds
	// Outranked lists the machines of the pool that have work from a more urgent run.
	Outranked []string
	// Now is by the database's clock, like every other time here.
	Now  time.Time
	Pool []api.Machine `db:"-"`
}
