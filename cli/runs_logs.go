package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/report"
)

func logsCommand(g *globals) *cobra.Command {
	var follow bool
	cmd := oneRunCommand(g, "logs", "Print what a run's jobs printed", func(ctx context.Context, f *farm.Conn, id int64) error {
		if follow {
			return g.followLogs(ctx, f, id)
		}
		logs, err := f.Logs(ctx, id)
		if err != nil {
			return err
		}
		if len(logs) == 0 {
			sayNoLogs(id)
		}
		var text strings.Builder
		for _, log := range logs {
			text.WriteString(logHeading(log) + report.Log(log.Log))
		}
		return g.Print(logs, text.String())
	})
	cmd.Example += " --follow"
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run ends; with --json, one line for each addition")
	return cmd
}

func sayNoLogs(id int64) {
	console.Progressf("run %d has no logs: its jobs have printed nothing, or their logs are past the farm's retention", id)
}

func logHeading(log api.JobLog) string {
	return report.Printable(fmt.Sprintf("== %s: %s", log.Machine, log.ID)) + "\n"
}

// followLogs prints whole lines, so that those of different jobs do not mix.
func (g *globals) followLogs(ctx context.Context, f *farm.Conn, id int64) error {
	var lastJob int64
	show := func(log api.JobLog) error {
		if log.Log == "" {
			return nil
		}
		text := report.Log(log.Log)
		if log.JobID != lastJob {
			text = logHeading(log) + text
		}
		lastJob = log.JobID
		return console.PrintText(text)
	}
	unfinished := map[int64]api.JobLog{}
	policy := client.RetryPolicy{MaxOutage: 10 * time.Minute, OnOutage: func(err error) { console.Warnf("%v; trying again", err) }}
	err := f.FollowLogs(ctx, id, policy, func(log api.JobLog) error {
		if g.JSON {
			line, _ := json.Marshal(log) // It holds only strings and a number.
			return console.PrintText(string(line) + "\n")
		}
		text := unfinished[log.JobID].Log + log.Log
		end := strings.LastIndexAny(text, "\r\n") + 1
		rest := log
		log.Log, rest.Log = text[:end], text[end:]
		unfinished[log.JobID] = rest
		return show(log)
	})
	for _, jobID := range slices.Sorted(maps.Keys(unfinished)) {
		if printErr := show(unfinished[jobID]); printErr != nil {
			return printErr
		}
	}
	if err == nil && len(unfinished) == 0 && !g.JSON {
		sayNoLogs(id)
	}
	return err
}
