package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// A configuration's time is its COST times offsetStep. The quickest is wrong, and the next two are close enough for heats.
const wrongCost, currentCost = 10, 80

var costs = []int{wrongCost, 20, 21, 40, currentCost}

// try is a row of the view tuning_trials.
type try struct {
	Trial, Cost int
	Machine     string
	Status      job.Status
	Seconds     float64
}

func (r *round) startTuning() *campaign {
	space := strings.ReplaceAll(fmt.Sprint(costs), " ", ", ")
	c, o := r.draftCampaign("tuning", "", fmt.Sprintf("check: test $COST != %d, defines: {COST: %d}, tune: {COST: %s}", wrongCost, currentCost, space))
	o.request.SuiteYAML = strings.NewReplacer(
		"build 1", fmt.Sprintf("build 0 && echo $((COST * %d)) >offset", offsetStep), c.job+" 0", c.job+"/$COST 0",
	).Replace(o.request.SuiteYAML)
	o.request.Tune = &api.Tune{Budget: len(costs)}
	id := persist(r.farm, "a new tuning", func(ctx context.Context) (api.Run, error) { return r.user.Submit(ctx, o.request) }).ID
	c.look = func(ctx context.Context) (steps []string, ended bool, err error) {
		tuning, err := r.user.Tuning(ctx, id)
		if err != nil {
			return nil, false, err
		}
		tries, err := r.triesOf(ctx, id)
		for _, t := range tries {
			steps = append(steps, fmt.Sprintf("%+v", t))
		}
		return steps, !tuning.State.Open(), err
	}
	c.check = func(a *audit) {
		tuning := persist(a.farm, "a tuning", func(ctx context.Context) (api.Tuning, error) { return a.user.Tuning(ctx, id) })
		tries := persist(a.farm, "a tuning's tries", func(ctx context.Context) ([]try, error) { return a.triesOf(ctx, id) })
		a.checkTries(c, o, tuning, tries)
		a.checkWinner(c, tuning, tries)
		a.tally.add("tunings " + string(tuning.Verdict))
	}
	return c
}

func (f *farm) triesOf(ctx context.Context, id int64) (tries []try, err error) {
	answer, err := f.user.Query(ctx, fmt.Sprintf(`
		select coalesce(json_agg(t), '[]') from (
			select trial, (defines->>'COST')::int as cost, machine, status, seconds from tuning_trials where tuning_id = %d) t`, id))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(answer.Rows[0][0], &tries)
	return tries, err
}

// checkTries requires one try of each configuration, with a time of its own.
func (a *audit) checkTries(c *campaign, o *order, tuning api.Tuning, tries []try) {
	want, got := map[int]int{}, map[int]int{}
	for _, cost := range costs {
		want[cost] = 1
	}
	for _, t := range tries {
		got[t.Cost]++
		switch {
		case t.Status == job.OK && t.Cost == wrongCost:
			a.report(rightAnswer, "tuning %d has a time for a wrong configuration: %+v", tuning.ID, t)
		case t.Status == job.OK:
			a.trace(o, api.Run{ID: tuning.ID}, job.Result{ID: job.ID{Name: fmt.Sprint(c.job, "/", t.Cost)}, Machine: t.Machine}, map[execution]bool{}, t.Seconds)
		case (t.Cost != wrongCost || t.Status != job.Incorrect) && !a.mayBlame(t.Machine):
			a.report(noFalseBlame, "tuning %d: %+v", tuning.ID, t)
		}
	}
	if !maps.Equal(want, got) {
		a.report(oneOutcome, "tuning %d has the tries %+v", tuning.ID, tries)
	}
	if tuning.Verdict == job.VerdictPass && len(got) < len(want) {
		a.report(honestVerdict, "tuning %d passes with only the tries %+v", tuning.ID, tries)
	}
}

// checkWinner requires the best right configuration, confirmed in pairs with the current one. Faults may have put some out.
func (a *audit) checkWinner(c *campaign, tuning api.Tuning, tries []try) {
	if len(tuning.Winners) != 1 || tuning.Verdict != job.VerdictPass {
		a.report(rightAnswer, "tuning %d has no winner: %+v", tuning.ID, tuning)
		return
	}
	w, task := tuning.Winners[0], tuning.Tasks[0]
	var cost, failures int
	_, err := fmt.Sscanf(w.Defines.String(), "COST=%d", &cost)
	require.NoError(a.t, err)
	for _, n := range task.Failed {
		failures += n
	}
	if failures > 1 && a.harmed == nil {
		a.report(noFalseBlame, "tuning %d has the failures %v", tuning.ID, task.Failed)
	}
	// The fewest rounds in which a final can show a difference.
	const fewestRounds = 7
	right := slices.ContainsFunc(tries, func(t try) bool { return t.Cost == cost && t.Status == job.OK })
	best := slices.Index(costs, cost) <= max(failures, 1)
	pairs := min(task.Finals, a.executionsOf(fmt.Sprint(c.job, "/", cost)), a.executionsOf(fmt.Sprint(c.job, "/", currentCost)))
	confirmed := w.Low != nil && *w.Low > 1 && pairs >= fewestRounds
	if !right || !best || int(w.Value)/offsetStep != cost || !confirmed && failures <= 1 {
		a.report(rightAnswer, "tuning %d chose %+v after %d pairs, from %+v", tuning.ID, w, pairs, tries)
	}
}
