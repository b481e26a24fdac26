package worker

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

const (
	// A log is sent at most this often, and a long one less often.
	liveLogInterval       = time.Second
	liveLogBytesPerSecond = 64 << 10
	// A later round's log is dropped if all goes well, so only a long one's is worth showing meanwhile.
	laterRoundSilence = 10 * time.Second
	logUploadLimit    = 10 * time.Second
)

// liveLog sends the log of one attempt at a job. Each upload has the whole text so far, so a lost one costs nothing.
// It goes over HTTP, which keeps histories small.
type liveLog struct {
	agent      *agent
	jobID      int64
	transcript *supervise.Transcript
	last       api.LogUpload
	stop       func()
}

func (a *agent) startLog(ctx context.Context, task api.Task, transcript *supervise.Transcript) *liveLog {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	l := &liveLog{agent: a, jobID: task.JobID, transcript: transcript, last: api.LogUpload{Attempt: rand.Text()}}
	l.stop = func() { cancel(); <-stopped }
	go func() {
		defer close(stopped)
		wait := liveLogInterval
		if task.Round.Repeats() {
			wait = laterRoundSilence
		}
		for sent := 0; pause.For(ctx, wait) == nil; {
			wait = liveLogInterval
			if changes := transcript.Changes(); changes != sent && !transcript.Timing() {
				if l.send(ctx, transcript.Text(false)) == nil {
					sent = changes
				}
				wait += time.Duration(len(l.last.Log)) * time.Second / liveLogBytesPerSecond
			}
		}
	}()
	return l
}

func (l *liveLog) send(ctx context.Context, text string) error {
	if text == "" && l.last.Sequence == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, logUploadLimit)
	defer cancel()
	l.last.Log = text
	l.last.Sequence++
	return l.agent.farm.UploadLog(ctx, l.jobID, l.last)
}

// end sends the whole log, or takes back what was sent. The result matters more, so a failure only warns.
func (l *liveLog) end(keep bool) {
	l.stop()
	var text string
	if keep {
		text = l.transcript.Text(true)
	}
	// A cancelled job still sends its log, and a worker that was told to stop at once tries only once.
	send := func() error { return l.send(context.Background(), text) }
	if err := l.agent.farm.Retry(l.agent.aborted, client.RetryPolicy{MaxOutage: 30 * time.Second}, send); err != nil {
		l.agent.Log.Warn("the job's log could not be sent", "job", l.jobID, "error", err)
	}
}
