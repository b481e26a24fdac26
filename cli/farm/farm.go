// Package farm is a command's connection to a farm: a remote one, or the embedded one, which it starts on demand.
// It adds to the API's client what every command needs: outlasting outages, uploading files, submitting a run
// exactly once, and following runs and bisections with progress on the terminal.
package farm

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// Conn is a command's connection to a farm.
type Conn struct {
	*client.Client
	// lease is nil for a remote farm.
	lease *localfarm.Lease
}

// Remote names a farm by its URL. It does not connect yet.
func Remote(server, token string, options client.Options) (*Conn, error) {
	c, err := client.New(server, token, options)
	if err != nil {
		return nil, badinput.Mark(err)
	}
	return &Conn{Client: c}, nil
}

// Local joins the farm in a data directory. If none is running, it starts this program again with the arguments
// that serveArgs gives. Without a token it uses the directory's admin token.
func Local(ctx context.Context, dir localfarm.Dir, token string, serveArgs func() ([]string, error)) (*Conn, error) {
	lease, err := dir.Attach(ctx, func() (*exec.Cmd, error) {
		args, err := serveArgs()
		if err != nil {
			return nil, err
		}
		self, err := supervise.Self()
		return &exec.Cmd{Path: self, Args: append([]string{"kfarm"}, args...)}, err
	})
	if err != nil {
		return nil, err
	}
	f := &Conn{lease: lease}
	adminToken, err := dir.Token()
	if err == nil || token != "" {
		f.Client, err = client.New(lease.URL, cmp.Or(token, adminToken), client.Options{})
	}
	if err != nil {
		lease.Close(true)
		return nil, err
	}
	return f, nil
}

// OnDemand reports whether the farm ends once no command is using it.
func (f *Conn) OnDemand() bool { return f.lease != nil && f.lease.OnDemand }

// SharedURL is where others can open the farm. It is empty for the farm in the data directory.
func (f *Conn) SharedURL() string {
	if f.lease != nil {
		return ""
	}
	return f.URL.Scheme + "://" + f.URL.Host
}

// PageURL is the address of one of the dashboard's pages. It is empty if the farm would end with the command.
func (f *Conn) PageURL(path string) string {
	switch {
	case f.lease == nil:
		return f.SharedURL() + path
	case f.lease.OnDemand:
		return ""
	}
	return cmp.Or(f.lease.PublicURL, f.lease.URL) + path
}

// PrintLink shows where the dashboard has a run or a tuning. It is progress, so that the command's document stays as it is.
func (f *Conn) PrintLink(section string, id int64) {
	if link := f.PageURL(fmt.Sprintf("/%s/%d", section, id)); link != "" {
		console.Progressf("  %s", link)
	}
}

// Close waits for an on-demand farm to end, unless it has other users or detached runs, tunings, bisections or backfills to finish.
func (f *Conn) Close() {
	if f.lease == nil {
		return
	}
	f.finishDetection()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var open []api.Run
	var searching []api.Bisection
	var filling []api.Backfill
	var tunings []api.Tuning
	if f.OnDemand() {
		// A farm that cannot answer is ending anyway.
		searching, _ = f.Bisections(ctx, true, 1)
		filling, _ = f.Backfills(ctx, true, 1)
		tunings, _ = f.Tunings(ctx, true, 100)
		open, _ = f.Runs(ctx, api.RunFilter{Open: true, Limit: 1000})
	}
	tuning := slices.ContainsFunc(tunings, func(t api.Tuning) bool { return !t.Attended })
	f.lease.Close(len(searching)+len(filling) == 0 && !tuning && !slices.ContainsFunc(open, func(run api.Run) bool { return !run.Attended }))
}

func (f *Conn) retryPolicy() client.RetryPolicy {
	policy := client.RetryPolicy{MaxOutage: 5 * time.Minute, OnOutage: func(err error) { console.Progressf("%v; trying again", err) }}
	if f.OnDemand() {
		// Nothing will start it again.
		policy.MaxOutage = 3 * time.Second
	}
	return policy
}

// Retry repeats call, which must be safe to repeat, through an outage of the farm.
func (f *Conn) Retry(ctx context.Context, call func() error) error {
	return f.Client.Retry(ctx, f.retryPolicy(), call)
}
