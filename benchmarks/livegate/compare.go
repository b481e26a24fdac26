package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// user runs kfarm in a repository with a tag for the base and for each kind of head.
type user struct {
	kfarm, backend, dir string
}

func compareCommand() *cobra.Command {
	var u user
	var busy bool
	var one, same, five, two int
	command := &cobra.Command{Use: "compare", Short: "Time kfarm compare, and count its errors", Args: cobra.NoArgs}
	flags := command.Flags()
	flags.StringVar(&u.kfarm, "kfarm", "kfarm", "the program, on the PATH or by its absolute path")
	flags.StringVar(&u.backend, "backend", "cpu", "cpu, which has four kernels, or cuda, which has one")
	flags.BoolVar(&busy, "busy", false, "run beside a busy loop")
	flags.IntVar(&one, "one", 5, "runs of one kernel, with identical code")
	flags.IntVar(&same, "identical", 4, "runs of all kernels, with identical code")
	flags.IntVar(&five, "five", 3, "runs with all kernels 5% slower")
	flags.IntVar(&two, "two", 3, "runs with all kernels 2% slower, and a minimum effect of 1%")
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		return scene(ctx, busy, func(dir string) error {
			u.dir = dir
			if err := u.prepare(ctx); err != nil {
				return err
			}
			fmt.Println("| Head | Runs | Median seconds | Failed runs | Results | Slower | Inconclusive | Median ratio | Median rounds | Left undecided |")
			fmt.Println("| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |")
			for _, row := range []struct {
				trial
				runs   int
				filter []string
			}{{identical, one, []string{"--case", "small/gelu"}}, {identical, same, nil}, {fivePercent, five, nil}, {twoPercent, two, nil}} {
				if err := u.report(ctx, row.trial, row.runs, row.filter); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return command
}

func (u user) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = u.dir + "/repository"
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "KFARM_") })
	cmd.Env = append(cmd.Env, "KFARM_DATA_DIR="+u.dir+"/farm")
	return cmd
}

// prepare commits the sides, and has the farm build each.
func (u user) prepare(ctx context.Context) error {
	const commit = `git init -q . && git add . && git -c user.name=livegate -c user.email=livegate@example.invalid commit -qm "$0" && git tag "$0"`
	for tag, extra := range map[string]int{"base": 0, "extra-0": 0, "extra-2": 2, "extra-5": 5} {
		// The comment gives identical code a commit, and so a build, of its own.
		if err := os.WriteFile(u.dir+"/repository/kfarm.yaml", []byte("# "+tag+"\n"+suiteText(extra)), 0o644); err != nil {
			return err
		}
		if printed, err := u.command(ctx, "sh", "-c", commit, tag).CombinedOutput(); err != nil {
			return fmt.Errorf("git: %w: %s", err, printed)
		}
	}
	_, _, err := u.compare(ctx, identical, []string{"--max-rounds", "7"})
	return err
}

func (u user) compare(ctx context.Context, t trial, more []string) (_ []api.Comparison, seconds float64, _ error) {
	cmd := u.command(ctx, u.kfarm, append([]string{
		"compare", "kfarm.yaml", "--json", "--backend", u.backend, "--base", "base", "--head", fmt.Sprint("extra-", t.extra),
		"--min-effect", fmt.Sprintf("%g%%", 100*t.minEffect),
	}, more...)...)
	var progress bytes.Buffer
	cmd.Stderr = &progress
	start := time.Now()
	printed, err := cmd.Output()
	seconds = time.Since(start).Seconds()
	var outcome struct{ Comparisons []api.Comparison }
	if unread := json.Unmarshal(printed, &outcome); unread != nil || cmd.ProcessState.ExitCode() > 1 {
		return nil, 0, fmt.Errorf("kfarm compare: %w\n%s%s", cmp.Or(err, unread), &progress, printed)
	}
	return outcome.Comparisons, seconds, nil
}

func (u user) report(ctx context.Context, t trial, runs int, filter []string) error {
	if runs <= 0 {
		return nil
	}
	var seconds, ratios, rounds []float64
	changes, undecided, failed := map[api.Change]int{}, map[string]int{}, 0
	for range runs {
		comparisons, took, err := u.compare(ctx, t, filter)
		if err != nil {
			return err
		}
		seconds = append(seconds, took)
		before := changes[api.Slower]
		for _, c := range comparisons {
			if c.Ratio == nil {
				return fmt.Errorf("%s is %s: %s", c.ID, c.Change, c.Reason)
			}
			changes[c.Change]++
			if c.Change == api.Inconclusive {
				undecided[c.Name]++
			}
			ratios, rounds = append(ratios, *c.Ratio), append(rounds, float64(c.Rounds))
		}
		if changes[api.Slower] > before {
			failed++
		}
	}
	fmt.Printf("| %s, %d a run | %d | %.1f | %d | %d | %d | %d | %.4f | %g | %v |\n", t, len(ratios)/runs, runs, stats.Median(seconds), failed,
		len(ratios), changes[api.Slower], changes[api.Inconclusive], stats.Median(ratios), stats.Median(rounds), undecided)
	return nil
}
