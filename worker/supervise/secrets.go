package supervise

import (
	"maps"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/mask"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// Secrets is what must not leave a job.
type Secrets struct {
	// Values has, by name, those that the job in hand and its base name.
	Values map[string]string
	// Token is the worker's own, which no runner gets.
	Token string
}

// grant gives a request the values that its own command names. A build gets none, since other jobs share what it leaves.
func (s Secrets) grant(request protocol.Request) protocol.Request {
	if request.Job == nil || request.Job.Command == nil || request.Build {
		return request
	}
	request.Secrets = maps.Clone(s.Values)
	maps.DeleteFunc(request.Secrets, func(name, _ string) bool { return !slices.Contains(request.Job.Command.Secrets, name) })
	return request
}

// masker hides all of the values: one side of a comparison may come across what the other left in their project's cache.
func (s Secrets) masker() *mask.Masker {
	return mask.New(append(slices.Collect(maps.Values(s.Values)), s.Token)...)
}
