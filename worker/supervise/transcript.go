package supervise

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/mask"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// Transcript is the log of one attempt at a job: what its builds and its runners print, which can be read while they run.
type Transcript struct {
	paired bool
	masker func() *mask.Masker

	mutex sync.Mutex
	// logs are in the order in which they first printed.
	logs    []*runnerLog
	changes int
	built   bool
	// kernels has the start of each runner that may be timing a kernel.
	kernels map[*runnerLog]time.Time
}

// Transcribe starts a new transcript of what s runs. The secrets must have been set.
func (s *Supervisor) Transcribe(spec job.Spec) *Transcript {
	s.transcript = &Transcript{paired: spec.Base != nil, masker: sync.OnceValue(s.Secrets.masker), kernels: map[*runnerLog]time.Time{}}
	return s.transcript
}

// runnerLog is what one runner prints.
type runnerLog struct {
	of      *Transcript
	heading string
	printed cappedLog
	ended   bool
}

func (s *Supervisor) newLog(request protocol.Request) *runnerLog {
	t := s.transcript
	if t == nil || request.Job == nil {
		return &runnerLog{of: &Transcript{}}
	}
	l := &runnerLog{of: t}
	if t.paired {
		l.heading = "-- " + request.Job.SideName() + "\n"
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.built = t.built || request.Build
	if !request.Build && request.Job.Kind() != job.KindCommand {
		t.kernels[l] = time.Now()
	}
	return l
}

func (l *runnerLog) Write(p []byte) (int, error) {
	l.of.mutex.Lock()
	defer l.of.mutex.Unlock()
	if !slices.Contains(l.of.logs, l) {
		l.of.logs = append(l.of.logs, l)
	}
	l.of.changes++
	return l.printed.Write(p)
}

// masked ends the log.
func (l *runnerLog) masked(masker *mask.Masker) string {
	l.of.mutex.Lock()
	defer l.of.mutex.Unlock()
	delete(l.of.kernels, l)
	if l.ended = true; l.printed.total > 0 {
		l.of.changes++
	}
	return l.printed.masked(masker)
}

// Changes grows whenever Text may have changed.
func (t *Transcript) Changes() int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.changes
}

// Built reports whether a suite's build has run.
func (t *Transcript) Built() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.built
}

// usualKernelJob outlasts the warm-up and sampling of a thorough measurement.
const usualKernelJob = 15 * time.Second

// Timing reports whether a kernel is probably being timed, which reading and sending the text could disturb.
// A job that takes longer than usual may be compiling or hung, and then its log is worth more.
func (t *Transcript) Timing() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, started := range t.kernels {
		if time.Since(started) < usualKernelJob {
			return true
		}
	}
	return false
}

// Text is masked. Until a log is cut for its length, each text starts with the one before.
// So unless whole is set, it stops at the first runner that may print more.
func (t *Transcript) Text(whole bool) string {
	// The runners do not wait for the masking.
	t.mutex.Lock()
	logs := make([]runnerLog, len(t.logs))
	for i, l := range t.logs {
		logs[i] = *l
	}
	t.mutex.Unlock()
	var text strings.Builder
	heading, lineOpen := "", false
	for _, l := range logs {
		if lineOpen {
			text.WriteString("\n")
		}
		if l.heading != heading {
			heading = l.heading
			text.WriteString(heading)
		}
		if !l.ended && !whole {
			return text.String() + l.printed.maskedSoFar(t.masker())
		}
		printed := l.printed.masked(t.masker())
		text.WriteString(printed)
		lineOpen = !strings.HasSuffix(printed, "\n")
	}
	return text.String()
}
