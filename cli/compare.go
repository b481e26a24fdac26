package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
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
			return nil, badinput.Errorf("--min-effect: %w", err)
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
		return badinput.Errorf("--max-rounds must be from %d to %d", fewest, api.MaxRounds)
	}
	return nil
}

// apply makes a request a paired comparison.
func (r *roundFlags) apply(request *api.RunRequest) (err error) {
	request.Compare = &api.Compare{MaxRounds: r.maxRounds}
	request.MinEffects, err = r.effects.parse()
	return err
}

func addAcceptLoosenedFlag(flags *pflag.FlagSet, accept *bool) {
	flags.BoolVar(accept, "accept-loosened", false, "let the head loosen or drop the base's minimum effects, thresholds, tolerances and checks")
}

const maxTrials = 1000

type compareFlags struct {
	runFlags
	rounds         roundFlags
	sides          checkout.Sides
	acceptLoosened bool
	baseVariant    string
	selfTest       bool
	trials         int
}

func (c *compareFlags) addFlags(flags *pflag.FlagSet) {
	c.runFlags.addFlags(flags)
	c.rounds.addFlags(flags)
	addAcceptLoosenedFlag(flags, &c.acceptLoosened)
	flags.StringVar(&c.sides.Base, "base", "", "commit to compare against (default: where the head left the target or default branch)")
	flags.StringVar(&c.sides.Head, "head", "", "commit to judge (default: HEAD, or outside CI the working tree if tracked files are edited)")
	flags.BoolVar(&c.sides.Uncommitted, "uncommitted", false, "take the working tree as the head")
	flags.StringVar(&c.baseVariant, "base-variant", "", "compare the working tree's other kernels with this one, instead of with another commit")
	flags.BoolVar(&c.selfTest, "self-test", false, "measure the rates of false alarms and of caught slowdowns on these machines")
	flags.IntVar(&c.trials, "trials", 10, "comparisons in a self-test")
	flags.BoolVar(&c.request.Profile, "profile", false, "profile both sides of what got slower, and name the functions or counters that moved most")
	// It is there only to be refused clearly, since KFARM_COMMIT may be set for other commands.
	_ = flags.MarkHidden("commit")
}

func (c *compareFlags) check() error {
	switch {
	case c.code.Commit != "":
		return badinput.Errorf("compare takes --base and --head, not --commit")
	case c.sides.Uncommitted && cmp.Or(c.sides.Head, "HEAD") != "HEAD":
		return badinput.Errorf("give either --head or --uncommitted")
	case c.baseVariant != "" && (c.selfTest || c.sides.Base+c.sides.Head != ""):
		return badinput.Errorf("--base-variant compares kernels of the working tree, so it takes no --base, --head or --self-test")
	case len(c.code.Paths) > 0 && !c.selfTest && c.baseVariant == "":
		return badinput.Errorf("compare builds two commits, so it cannot take --files")
	case c.selfTest && (c.sides.Base != "" || cmp.Or(c.sides.Head, "HEAD") != "HEAD" || c.detach):
		return badinput.Errorf("--self-test compares the working tree with itself and waits, so it takes no --base, --head or --detach")
	case c.selfTest && c.reports.Targets.Given():
		return badinput.Errorf("--self-test has no --report; --json prints its figures")
	case c.selfTest && c.request.Profile:
		return badinput.Errorf("--self-test compares the same code, so it takes no --profile")
	case c.trials < 1 || c.trials > maxTrials:
		return badinput.Errorf("--trials must be from 1 to %d", maxTrials)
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
  kfarm compare kfarm.yaml --base-variant plain --variant tiled
  kfarm compare smoke --self-test`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(); err != nil {
				return err
			}
			return flags.compare(cmd.Context(), g, args[0])
		},
	}
	flags.addFlags(cmd.Flags())
	g.addStrictFlag(cmd.Flags())
	return cmd
}

func (c *compareFlags) compare(ctx context.Context, g *globals, suiteFile string) (err error) {
	var base string
	if c.selfTest || c.baseVariant != "" {
		err = c.code.Load(ctx, suiteFile)
	} else {
		base, err = c.code.LoadHead(ctx, suiteFile, c.sides)
	}
	if err != nil {
		return err
	}
	request, err := c.makeRequest(ctx)
	if err != nil {
		return err
	}
	if err := c.rounds.apply(&request); err != nil {
		return err
	}
	if c.selfTest {
		request.Compare.SelfTest = true
		return c.launcher(g).SelfTest(ctx, request, c.trials)
	}
	if request.Compare.BaseVariant = c.baseVariant; c.baseVariant != "" {
		return c.launcher(g).Run(ctx, request)
	}
	request.Compare.AcceptLoosened = c.acceptLoosened
	return c.launcher(g).Compare(ctx, request, base)
}
