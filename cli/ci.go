package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
)

// turnedOff is the value that takes a flag's default away.
const turnedOff = "none"

// keyFlags tie a run to the CI job and the push that asked for it.
type keyFlags struct {
	key  string
	push api.Push
}

func (k *keyFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&k.key, "idempotency-key", "", `the same request with the same key attaches to the first one's run (default in CI: one for this job and request; or "none")`)
	flags.StringVar(&k.push.Group, "push-group", "", `cancel this group's open runs of earlier pushes (default in CI: this job on this pull request or side branch; or "none")`)
	flags.Int64Var(&k.push.Order, "push-order", 0, "a number that grows with each push (default in CI: the build's)")
}

func (k *keyFlags) check() error {
	isBad := func(key string) bool {
		return utf8.RuneCountInString(key) > api.MaxKeyLength || strings.ContainsFunc(key, unicode.IsControl)
	}
	switch needsOrder := k.push.Group != "" && k.push.Group != turnedOff && cienv.Detect().Provider == ""; {
	case isBad(k.key), isBad(k.push.Group):
		return badInput("--idempotency-key and --push-group must have at most %d characters, and no control characters", api.MaxKeyLength)
	case k.push.Order < 0:
		return badInput("--push-order must not be negative")
	case needsOrder && k.push.Order == 0:
		return badInput("--push-group needs --push-order, such as the build's number")
	default:
		return nil
	}
}

// apply must come last, since the default key covers the whole request. The leg tells apart jobs that CI's variables do not.
func (k *keyFlags) apply(ctx context.Context, request *api.RunRequest, suite, leg string) {
	ci := cienv.Detect()
	derive := func(parts ...string) string {
		return fmt.Sprintf("%s-%.16x", ci.Provider, sha256.Sum256(fmt.Appendf(nil, "%q %q", ci.Repository, parts)))
	}
	key, group := k.key, k.push.Group
	if key == "" && ci.Step != "" {
		key = derive(ci.Step, leg, request.Fingerprint())
	}
	if group == "" && ci.Line() != "" && ci.Covers(ctx, commitOfJob(ctx, request.Commit)) {
		group = derive(ci.Counter, ci.Workflow, ci.Job, suite, ci.Line())
	}
	if key != "" && key != turnedOff {
		request.IdempotencyKey, request.Attempt = key, ci.Attempt
	}
	if group != "" && group != turnedOff {
		request.Push = &api.Push{Group: group, Order: cmp.Or(k.push.Order, ci.Order)}
	}
}
