package api

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	// Containers often lack the zones.
	_ "time/tzdata"

	"github.com/kernelfarm/kernelfarm/job"
)

// The limits on schedules.
const (
	MaxSchedules = 500
	maxInterval  = 366 * 24 * time.Hour
)

// Cadence is when a schedule fires.
type Cadence struct {
	Cron     string      `json:"cron,omitempty" maxLength:"200" doc:"Minute, hour, day of the month, month and day of the week, or a name such as @daily. Give this or every."`
	TimeZone string      `json:"time_zone,omitempty" maxLength:"100" doc:"The IANA zone that cron is read in. The default is UTC."`
	Every    job.Seconds `json:"every,omitempty" doc:"Seconds between firings."`
}

func (c Cadence) String() string {
	if c.Cron == "" {
		return fmt.Sprint("every ", c.Every.Duration())
	}
	return c.Cron + " " + c.TimeZone
}

// check leaves the values of cron's fields to Temporal.
func (c Cadence) check() error {
	every, fields := c.Every.Duration(), strings.Fields(c.Cron)
	named := slices.Contains([]string{"@hourly", "@daily", "@weekly", "@monthly", "@yearly"}, c.Cron)
	restricted := func(field string) bool { return field != "*" }
	switch _, unknownZone := time.LoadLocation(c.TimeZone); {
	case (c.Cron == "") == (c.Every == 0):
		return errors.New("give either cron or every")
	case c.Cron == "" && (every < time.Second || every > maxInterval || every%time.Second != 0):
		return errors.New("every must be whole seconds, from one second to 366 days")
	case c.Cron == "" && c.TimeZone != "":
		return errors.New("a time zone applies only to cron")
	case unknownZone != nil, c.TimeZone == "Local":
		return fmt.Errorf("unknown time zone %q: give a name such as Europe/Berlin", c.TimeZone)
	case c.Cron == "", named:
	case len(fields) != 5 || strings.ContainsAny(c.Cron, "#=@"):
		return fmt.Errorf(`cron %q must have five fields, as in "30 2 * * 1-5", or be @hourly, @daily, @weekly, @monthly or @yearly`, c.Cron)
	case restricted(fields[2]) && restricted(fields[4]):
		// Unix fires on either, and Temporal only on both.
		return fmt.Errorf("cron %q names both days of the month and days of the week, which programs read in different ways; make one of them *", c.Cron)
	}
	return nil
}

// ScheduleRequest asks for a run to recur.
type ScheduleRequest struct {
	Name string `json:"name"`
	Cadence
	Run     RunRequest `json:"run" doc:"The request for each run. Without a seed, each gets a new one."`
	Follow  bool       `json:"follow,omitempty" doc:"Each run takes the newest commit of run.branch that the farm has been sent."`
	Paused  bool       `json:"paused,omitempty"`
	Replace bool       `json:"replace,omitempty" doc:"If the name is taken, change that schedule. It keeps its firings, and stays paused if it is."`
}

var scheduleName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CheckScheduleName refuses a name that a route could not spell.
func CheckScheduleName(name string) error {
	if !scheduleName.MatchString(name) {
		return fmt.Errorf("the schedule's name %q must be 1 to 63 letters, digits, dots, dashes and underscores, starting with a letter or digit", name)
	}
	return nil
}

// Check refuses a bad name or cadence.
func (r ScheduleRequest) Check() error { return cmp.Or(CheckScheduleName(r.Name), r.check()) }

// Unattached is a request without its ties to the command or the CI job that made it, for runs that the farm starts later.
func (r RunRequest) Unattached() RunRequest {
	r.Attended, r.PullRequest, r.IdempotencyKey, r.Attempt, r.Push = false, 0, "", "", nil
	r.Tune, r.Vouched = nil, nil
	return r
}

// Schedule is a recurring run.
type Schedule struct {
	Name string `json:"name"`
	Cadence
	Suite        string     `json:"suite"`
	Follows      string     `json:"follows,omitempty" doc:"The branch that it follows. The commit and the bundle are then those that a run would take now."`
	Commit       string     `json:"commit,omitempty"`
	Dirty        bool       `json:"dirty,omitempty"`
	Select       string     `json:"select,omitempty"`
	Bundle       string     `json:"bundle,omitempty" doc:"The files that every run uses. Without them, a run measures the kernels of each machine's own worker."`
	Paused       bool       `json:"paused"`
	CreatedAt    time.Time  `json:"created_at"`
	Firings      []Firing   `json:"firings" doc:"The latest, newest first."`
	OverdueSince *time.Time `json:"overdue_since,omitempty" doc:"A time that it fell due, over two minutes ago, with no firing since."`
	// Next comes from Temporal.
	Next []time.Time `json:"next,omitempty" db:"-" doc:"The coming firings. Absent in lists, while paused, and while Temporal does not answer."`
}

// Firing is one time that a schedule was due. It has a run, or else a reason.
type Firing struct {
	DueAt     time.Time   `json:"due_at"`
	Triggered bool        `json:"triggered,omitempty"`
	RunID     int64       `json:"run_id,omitempty"`
	Verdict   job.Verdict `json:"verdict,omitempty"`
	Skipped   string      `json:"skipped,omitempty"`
}
