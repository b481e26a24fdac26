package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/suite"
)

// effectFlags set the smallest change that counts.
type effectFlags struct{ rules []string }

func (e *effectFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&e.rules, "min-effect", nil,
		"smallest change that counts, as in 5% or '5%,case=decode/*,os=darwin' (repeatable; the last that applies wins; default 3%)")
}

func (e *effectFlags) parse() (rules []suite.MinEffect, err error) {
	for _, text := range e.rules {
		rule, err := suite.ParseMinEffect(text)
		if err != nil {
			return nil, badInput("--min-effect: %w", err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// roundFlags set how a paired comparison is judged.
type roundFlags struct {
	effects   effectFlags
	maxRounds int
}

func (r *roundFlags) addFlags(flags *pflag.FlagSet) {
	r.effects.addFlags(flags)
	flags.IntVar(&r.maxRounds, "max-rounds", abtest.DefaultMaxRounds, "most rounds for a result that stays undecided")
}

func (r *roundFlags) check() error {
	if fewest := (abtest.Rule{}).FewestMaxRounds(); r.maxRounds < fewest || r.maxRounds > api.MaxRounds {
		return badInput("--max-rounds must be from %d to %d", fewest, api.MaxRounds)
	}
	return nil
}

// apply makes a request a paired comparison.
func (r *roundFlags) apply(request *api.RunRequest) (err error) {
	request.Compare = &api.Compare{MaxRounds: r.maxRounds}
	request.MinEffects, err = r.effects.parse()
	return err
}

type compareFlags struct {
	runFlags
	rounds      roundFlags
	standards   standardsFlag
	base, head  string
	uncommitted bool
	selfTest    bool
	trials      int
}

func (c *compareFlags) addFlags(flags *pflag.FlagSet) {
	c.runFlags.addFlags(flags)
	c.rounds.addFlags(flags)
	c.standards.addFlag(flags)
	flags.StringVar(&c.base, "base", "", "commit to compare against (default: where the head left the target or default branch)")
	flags.StringVar(&c.head, "head", "", "commit to judge (default: HEAD, or outside CI the working tree if tracked files are edited)")
	flags.BoolVar(&c.uncommitted, "uncommitted", false, "take the working tree as the head")
	flags.BoolVar(&c.selfTest, "self-test", false, "measure the rates of false alarms and of caught slowdowns on these machines")
	flags.IntVar(&c.trials, "trials", 10, "comparisons in a self-test")
	// It is there only to be refused clearly, since KFARM_COMMIT may be set for other commands.
	_ = flags.MarkHidden("commit")
}

func (c *compareFlags) check() error {
	switch {
	case c.request.Commit != "":
		return badInput("compare takes --base and --head, not --commit")
	case c.uncommitted && cmp.Or(c.head, "HEAD") != "HEAD":
		return badInput("give either --head or --uncommitted")
	case len(c.files) > 0 && !c.selfTest:
		return badInput("compare builds two commits, so it cannot take --files")
	case c.selfTest && (c.base != "" || cmp.Or(c.head, "HEAD") != "HEAD" || c.detach):
		return badInput("--self-test compares the working tree with itself and waits, so it takes no --base, --head or --detach")
	case c.selfTest && c.reports.targets.given():
		return badInput("--self-test has no --report; --json prints its figures")
	case c.trials < 1 || c.trials > maxTrials:
		return badInput("--trials must be from 1 to %d", maxTrials)
	default:
		return c.rounds.check()
	}
}

func compareCommand(g *globals) *cobra.Command {
	var flags compareFlags
	cmd := &cobra.Command{
		Use:   "compare SUITE|FILE",
		Short: "Measure two commits in turns on each machine, and say what got faster or slower",
		Example: `  kfarm compare kfarm.yaml
  kfarm compare training --base v1.2 --head main --variant tuned --min-effect 5%
  kfarm compare smoke --self-test`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(); err != nil {
				return err
			}
			if flags.selfTest {
				return flags.runSelfTest(cmd.Context(), g, args[0])
			}
			return flags.compare(cmd.Context(), g, args[0])
		},
	}
	flags.addFlags(cmd.Flags())
	g.addStrictFlag(cmd.Flags())
	return cmd
}

func (c *compareFlags) compare(ctx context.Context, g *globals, suiteFile string) error {
	base, head, err := c.findCommits(ctx)
	if err != nil {
		return inputError{err}
	}
	headSuite, err := c.loadHead(ctx, suiteFile, head)
	if err != nil {
		return inputError{err}
	}
	if !c.uncommitted {
		c.request.Commit = head
	}
	request, err := c.makeComparison(ctx, headSuite)
	if err != nil {
		return err
	}
	headFiles, err := c.packFor(ctx, &request, suiteFile)
	if err != nil {
		return err
	}
	defer headFiles.Close()
	request.Compare.AcceptLoosened = c.standards.acceptLoosened
	return c.launchAgainst(ctx, g, request, headSide{suiteFile, headSuite, headFiles, c.uncommitted}, base)
}

func (c *compareFlags) makeComparison(ctx context.Context, suite *suite.Suite) (api.RunRequest, error) {
	request, err := c.makeRequest(ctx, suite)
	if err != nil {
		return request, err
	}
	err = c.rounds.apply(&request)
	request.Compare.SelfTest = c.selfTest
	return request, err
}

// findCommits also settles whether the working tree is the head. The base is empty for a repository's first commit.
func (c *compareFlags) findCommits(ctx context.Context) (base, head string, err error) {
	if gitinfo.Top(ctx) == "" {
		return "", "", errors.New("compare needs two commits, and this is not a git repository")
	}
	if head, err = cienv.Resolve(ctx, cmp.Or(c.head, "HEAD")); err != nil {
		return "", "", fmt.Errorf("--head: %w", err)
	}
	ci, edited := cienv.Detect(), gitinfo.Dirty(ctx)
	switch {
	case c.uncommitted || c.head != "" || !edited:
	case ci.Provider != "" || os.Getenv("CI") != "":
		progressf("changes that are not committed are left out; --uncommitted includes them")
	default:
		progressf("the head is the working tree, which has uncommitted changes; --head HEAD leaves them out")
		c.uncommitted = true
	}
	if c.base != "" {
		if base, err = cienv.Resolve(ctx, c.base); err != nil {
			err = fmt.Errorf("--base: %w", err)
		}
		return base, head, err
	}
	fork, err := ci.MergeBase(ctx, head, "")
	if differs := c.uncommitted && (edited || len(c.untracked(ctx)) > 0); err != nil || fork.Commit != head || differs {
		return fork.Commit, head, err
	}
	line, err := cienv.History(ctx, head, 2)
	if len(line) < 2 {
		return "", head, err
	}
	return line[1], head, nil
}

// loadHead takes the head's own suite, so that benchmarks can come and go.
func (c *compareFlags) loadHead(ctx context.Context, suiteFile, head string) (parsed *suite.Suite, err error) {
	if !c.uncommitted {
		parsed, err = suiteAt(ctx, head, suiteFile)
	}
	if parsed == nil && err == nil {
		parsed, err = suite.Load(suiteFile)
	}
	if err == nil {
		parsed, err = withOwnRunner(ctx, parsed)
	}
	if err != nil {
		return nil, err
	}
	return parsed, requireOwnFiles(parsed, c.filter)
}
