package worker

import (
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// failures remembers how the jobs of comparisons have failed. One with a wrong row goes on for its other
// rows, and would otherwise leave the same log and files in every round.
type failures struct {
	mutex sync.Mutex
	seen  map[uint64]bool
}

var failureKey = maphash.MakeSeed()

// isNews reports whether a task's log and files say anything that an earlier round's did not.
func (f *failures) isNews(task api.Task, result job.Result) bool {
	if task.Round == nil {
		return true
	}
	const mostRemembered = 100_000
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.seen == nil || len(f.seen) > mostRemembered {
		f.seen = map[uint64]bool{}
	}
	news := !task.Round.Repeats()
	for side, r := range []*job.Result{&result, result.Base} {
		if r == nil {
			continue
		}
		// That ends the job, or has it tried again.
		news = news || r.Status != job.OK
		for _, p := range r.Parts {
			if p.Status != job.OK {
				key := maphash.String(failureKey, fmt.Sprint(task.JobID, side, p.IDIn(r.ID), p.Status))
				news = news || !f.seen[key]
				f.seen[key] = true
			}
		}
	}
	return news
}
