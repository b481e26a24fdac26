package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/kernelfarm/kernelfarm/job"
)

// MaxKeyLength bounds an idempotency key and a group of pushes, in characters.
const MaxKeyLength = 255

// Push places a run among the pushes to one branch or pull request.
type Push struct {
	Group string `json:"group" minLength:"1" maxLength:"255" doc:"Open runs of the same project and group, with a lower order and another commit, are cancelled."`
	Order int64  `json:"order" minimum:"0" maximum:"9007199254740991" doc:"Grows with each push, and stays the same when a job is retried."`
}

// Fingerprint is the same for two requests that ask for the same work.
func (r RunRequest) Fingerprint() string {
	r.IdempotencyKey, r.Attempt, r.Push, r.Attended = "", "", nil, false
	encoded, _ := json.Marshal(r) // It has no value that JSON lacks.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// Unanswered reports whether the run has ended without saying if the commit is good.
func (r Run) Unanswered() bool { return r.State == RunCancelled || r.Verdict == job.VerdictIncomplete }
