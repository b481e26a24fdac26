package launch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
)

// turnedOff is the value that takes a flag's default away.
const turnedOff = "none"

// Keys tie a run to the CI job and the push that asked for it.
type Keys struct {
	Idempotency string
	Push        api.Push
}

// Check refuses keys that the farm would.
func (k *Keys) Check() error {
	isBad := func(key string) bool {
		return utf8.RuneCountInString(key) > api.MaxKeyLength || strings.ContainsFunc(key, unicode.IsControl)
	}
	switch needsOrder := k.Push.Group != "" && k.Push.Group != turnedOff && cienv.Detect().Provider == ""; {
	case isBad(k.Idempotency), isBad(k.Push.Group):
		return badinput.Errorf("--idempotency-key and --push-group must have at most %d characters, and no control characters", api.MaxKeyLength)
	case k.Push.Order < 0:
		return badinput.Errorf("--push-order must not be negative")
	case needsOrder && k.Push.Order == 0:
		return badinput.Errorf("--push-group needs --push-order, such as the build's number")
	default:
		return nil
	}
}

// apply must come last, since the default key covers the whole request. The leg tells apart jobs that CI's variables do not.
func (k *Keys) apply(ctx context.Context, request *api.RunRequest, suite, leg string) {
	ci := cienv.Detect()
	derive := func(parts ...string) string {
		return fmt.Sprintf("%s-%.16x", ci.Provider, sha256.Sum256(fmt.Appendf(nil, "%q %q", ci.Repository, parts)))
	}
	key, group := k.Idempotency, k.Push.Group
	if key == "" && ci.Step != "" {
		key = derive(ci.Step, leg, request.Fingerprint())
	}
	if group == "" && ci.Line() != "" && ci.Covers(ctx, checkout.CommitOfJob(ctx, request.Commit)) {
		group = derive(ci.Counter, ci.Workflow, ci.Job, suite, ci.Line())
	}
	if key != "" && key != turnedOff {
		request.IdempotencyKey, request.Attempt = key, ci.Attempt
	}
	if group != "" && group != turnedOff {
		request.Push = &api.Push{Group: group, Order: cmp.Or(k.Push.Order, ci.Order)}
	}
}
