package explain

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

func side(code string, facts job.Facts) job.Result {
	return job.Result{Status: job.OK, Conditions: job.Conditions{Code: code, Facts: facts}}
}

func linesAfter(rounds int, sides func(round float64) (base, head job.Result)) []string {
	var facts Facts
	for round := range rounds {
		base, head := sides(float64(round))
		head.Base = &base
		facts.Add(head)
	}
	comparisons := []api.Comparison{{Rounds: rounds}}
	if facts.Explain(comparisons); comparisons[0].Explanation == nil {
		return nil
	}
	return comparisons[0].Explanation.Lines
}

func TestOnlyFactsThatChangedAreShown(t *testing.T) {
	require.Equal(t, []string{"registers 96 to 128, spills 0 to 48 bytes, occupancy 50 to 25%"}, linesAfter(6, func(float64) (_, _ job.Result) {
		return side("a", job.Facts{"registers": 96, "spill_bytes": 0, "shared_bytes": 8, "occupancy": 0.5}),
			side("b", job.Facts{"registers": 128, "spill_bytes": 48, "shared_bytes": 8, "occupancy": 0.25})
	}))
}

func TestSameCodeNeedsOneDigestInEveryRound(t *testing.T) {
	same := func(float64) (_, _ job.Result) { return side("a", nil), side("a", nil) }
	require.Equal(t, []string{"both sides compiled to the same machine code"}, linesAfter(6, same))
	require.Nil(t, linesAfter(6, func(float64) (_, _ job.Result) { return side("", nil), side("", nil) }))
	require.Nil(t, linesAfter(6, func(round float64) (_, _ job.Result) {
		return side("a", nil), side(map[bool]string{false: "a", true: "b"}[round == 2], nil)
	}))
}

func TestPowerIsShownOnlyBeyondNoise(t *testing.T) {
	higherBy := func(watts float64) func(float64) (_, _ job.Result) {
		return func(round float64) (_, _ job.Result) {
			return side("", job.Facts{"watts": 100 + 10*round}), side("", job.Facts{"watts": 100 + watts + 10*round})
		}
	}
	require.Equal(t, []string{"power 120 to 220 W"}, linesAfter(5, higherBy(100)))
	require.Nil(t, linesAfter(5, higherBy(30)))
	require.Nil(t, linesAfter(2, higherBy(100)))
}

func sampled(setUp, work float64) *job.Profile {
	return &job.Profile{Samples: 4000, Functions: []job.Function{{Name: "set_up", Share: setUp}, {Name: "work", Share: work}}}
}

func TestProfilesNameWhatMoved(t *testing.T) {
	command := job.Spec{Command: new(job.Command)}
	for name, c := range map[string]struct {
		spec       job.Spec
		base, head *job.Profile
		lines      []string
	}{
		"a kernel":                 {job.Spec{}, sampled(0.5, 0.5), sampled(0.25, 0.75), []string{"work: 5 to 15 s (50% to 75% of the time)"}},
		"a command, mostly set-up": {command, sampled(0.9, 0.1), sampled(0.82, 0.18), []string{"work: 10% to 18% of the time"}},
		"noise": {
			command, sampled(0.5, 0.5), sampled(0.52, 0.48), []string{"no function moved beyond noise; the largest is set_up, with 52% of the time"},
		},
		"a side without": {command, &job.Profile{Problem: "it hung"}, sampled(0.5, 0.5), []string{"profile: at the base, it hung"}},
	} {
		t.Run(name, func(t *testing.T) {
			comparisons := []api.Comparison{{Change: api.Slower, BaseSeconds: new(10.0), HeadSeconds: new(20.0)}, {Change: api.Same}}
			Profiles(c.spec, c.base, c.head, nil, comparisons)
			require.Equal(t, c.lines, comparisons[0].Explanation.Lines)
			require.Nil(t, comparisons[1].Explanation)
		})
	}
}
