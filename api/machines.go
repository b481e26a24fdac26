package api

import (
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// MachineState is whether a machine takes jobs, and if not, why.
type MachineState string

// Only an Online machine takes jobs.
const (
	Online MachineState = "online"
	// Offline, Stopped and Quarantined befall a machine, so a run misses its results. A reboot stops a worker too.
	Offline     MachineState = "offline"
	Stopped     MachineState = "stopped"
	Quarantined MachineState = "quarantined"
	// The rest are a person's decision, so new runs leave the machine out.
	Drained  MachineState = "drained"
	Reserved MachineState = "reserved"
	Retired  MachineState = "retired"
)

// Withdrawn reports whether a person has taken the machine out of the farm.
func (s MachineState) Withdrawn() bool { return s == Drained || s == Reserved || s == Retired }

// Machine is one member of the fleet.
type Machine struct {
	ID         string       `json:"id"`
	Name       string       `json:"name"`
	State      MachineState `json:"state"`
	StateSince time.Time    `json:"state_since"`
	// Reason explains a state other than online, and Warning a doubt about an online machine.
	Reason        string            `json:"reason,omitempty"`
	Warning       string            `json:"warning,omitempty"`
	ReservedUntil *time.Time        `json:"reserved_until,omitempty"`
	Labels        map[string]string `json:"labels"`
	Backends      []string          `json:"backends"`
	Devices       []protocol.Device `json:"devices"`
	Version       string            `json:"version"`
	Protocol      int               `json:"protocol"`
	Health        Health            `json:"health"`
	LastSeen      *time.Time        `json:"last_seen,omitempty"`
	// OpenRuns counts the runs that have jobs left for this machine.
	OpenRuns int `json:"open_runs"`
}

// DescribeState says in a few words what state the machine is in, and why.
func (m Machine) DescribeState() string {
	text := fmt.Sprintf("%s is %s", m.Name, m.State)
	if m.Reason != "" {
		text += " (" + m.Reason + ")"
	}
	return text
}

// Health is what a heartbeat says of a machine's condition.
type Health struct {
	_ struct{} `json:"-" additionalProperties:"true"`
	host.State
	DiskFreeBytes uint64 `json:"disk_free_bytes"`
	// Sandbox names the layers that confine users' code, or says that none do.
	Sandbox string `json:"sandbox,omitempty" maxLength:"200"`
	// DiskTrouble says why jobs cannot write, for as long as they cannot.
	DiskTrouble string `json:"disk_trouble,omitempty" maxLength:"500"`
}

// MachineChange drains, resumes, retires or reserves a machine.
type MachineChange struct {
	Reason string     `json:"reason,omitempty" maxLength:"500" doc:"Why, or for a reservation, for whom."`
	Until  *time.Time `json:"until,omitempty" doc:"When a reservation ends."`
}

// WorkerProtocol is the version of the protocol between worker and orchestrator. Both must have the same.
const WorkerProtocol = 2

// A worker beats every HeartbeatInterval, and is offline after MissedHeartbeats of silence.
const (
	HeartbeatInterval = 4 * time.Second
	MissedHeartbeats  = 5
)

// Enrolment trades an enrolment token for a machine's own.
type Enrolment struct {
	_        struct{} `json:"-" additionalProperties:"true"`
	Name     string   `json:"name"`
	Protocol int      `json:"protocol"`
}

// Identity is what makes a machine the same one across restarts and renames.
type Identity struct {
	MachineID string `json:"machine_id"`
	Token     string `json:"token"`
}

// Heartbeat is a worker's regular report. Its shape is lenient, so that a worker
// of any release gets as far as being told about its protocol.
type Heartbeat struct {
	_        struct{}          `json:"-" additionalProperties:"true"`
	Protocol int               `json:"protocol"`
	Version  string            `json:"version,omitempty" maxLength:"200"`
	Name     string            `json:"name,omitempty"`
	Labels   map[string]string `json:"labels,omitempty" maxProperties:"100"`
	Devices  []protocol.Device `json:"devices,omitempty" maxItems:"20"`
	Health   Health            `json:"health" required:"false"`
	// HostID tells a copy of the machine's disk from the machine.
	HostID string `json:"host_id,omitempty" maxLength:"200"`
	// Leaving is set on the last heartbeat of a worker that was told to stop.
	Leaving bool `json:"leaving,omitempty"`
}

// MachineQueue is the Temporal task queue that only this machine may poll.
func MachineQueue(machineID string) string { return "kfarm-machine-" + machineID }

// ExecuteActivity is the one activity that a worker runs. It takes a Task and returns a job.Result.
const ExecuteActivity = "Execute"

// NotNowError is the type of an activity failure that says nothing about the
// job: its machine was withdrawn, has more urgent work, or is shutting down.
const NotNowError = "NotNow"

// HostLockedError is the type of an activity failure after a task's LockWait.
const HostLockedError = "HostLocked"

// Task is a job on its way to a machine.
type Task struct {
	// JobID is 0 for a canary, which belongs to no run.
	JobID int64    `json:"job_id,omitempty"`
	Spec  job.Spec `json:"spec"`
	// LockWait is how long the job may wait while another program holds the host lock.
	LockWait job.Seconds `json:"lock_wait,omitempty" db:"-"`
	// Round is set in a run with a gate, whose jobs are measured again and again until they are judged.
	Round *Round `json:"round,omitempty" db:"-"`
}

// Round is one measurement of a job, or of a job and its base. Round 0 builds and checks.
type Round struct {
	Number    int  `json:"number"`
	HeadFirst bool `json:"head_first,omitempty"`
	// FirstPair marks a later round in which the base takes part for the first time.
	FirstPair bool `json:"first_pair,omitempty"`
}

// Repeats reports whether an earlier round has run the same sides. r may be nil.
func (r *Round) Repeats() bool { return r != nil && r.Number > 0 && !r.FirstPair }

// MaxWaitOnMachine is more than a worker spends on a task beyond the job's own
// budget: waiting for the host lock, then for the machine to settle.
const MaxWaitOnMachine = 90 * time.Minute
