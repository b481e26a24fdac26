package supervise

import (
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/kernelfarm/kernelfarm/internal/job"
)

// leastFreeBytes is the room below which a disk counts as full.
const leastFreeBytes = 1 << 20

// excuseFullDisk blames the machine, not the commit, for a failure in dir if there was no room.
// The log counts too, since a compiler removes what it could not finish.
func excuseFullDisk(result job.Result, spec job.Spec, dir, log string) job.Result {
	if dir == "" || result.Status != job.Crashed && result.Status != job.Incorrect {
		return result
	}
	usage, err := disk.Usage(dir)
	if full := err == nil && usage.Total > 0 && usage.Free < leastFreeBytes; !full && !strings.Contains(strings.ToLower(log), syscall.ENOSPC.Error()) {
		return result
	}
	excused := job.Failure(spec, job.Lost, "the machine's disk is full: %s", result.Reason)
	excused.Fault = job.FaultTransient
	return excused
}
