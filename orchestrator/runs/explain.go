package runs

import (
	"context"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/explain"
	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// heldJudgement waits for its job's profiles. It is final, so nothing in their pass can change the verdict.
type heldJudgement struct {
	gate.Judgement
	MachineID string
}

// explainJudgement adds the facts that changed. If the job is to be profiled, it holds the judgement back, and the
// job's next round is that pass.
func explainJudgement(ctx context.Context, pool *db.Pool, jobID int64, machineID string, spec job.Spec, judged *gate.Judgement) (held bool, err error) {
	if spec.Kind() != job.KindCommand {
		var facts explain.Facts
		if err := visitRounds(ctx, pool, jobID, 0, facts.Add); err != nil {
			return false, err
		}
		facts.Explain(judged.Comparisons)
	}
	if spec.Profile == "" || !slices.ContainsFunc(judged.Comparisons, explain.IsSlower) {
		return false, nil
	}
	_, err = pool.Exec(ctx, `UPDATE kfarm.jobs SET held_judgement = $2, spec = spec || jsonb_build_object('profile', $3::text) WHERE id = $1`,
		jobID, heldJudgement{*judged, machineID}, job.ProfileNow)
	return true, err
}

// storeProfiles releases a job's judgement, with whatever came of its profilers' pass. It returns the results that it stored.
func storeProfiles(ctx context.Context, pool *db.Pool, runID, jobID int64, spec job.Spec, pass job.Result) ([]job.Result, error) {
	held, err := db.Column[heldJudgement](ctx, pool, `SELECT held_judgement FROM kfarm.jobs WHERE id = $1 AND held_judgement IS NOT NULL`, jobID)
	if len(held) == 0 {
		return nil, err
	}
	base, head := (*job.Profile)(nil), pass.Profile.Sanitized()
	if pass.Base != nil {
		base = pass.Base.Profile.Sanitized()
	}
	if head == nil {
		head = &job.Profile{Problem: job.CleanReason("the profiler's pass did not run: " + pass.Reason)}
		base = head
	}
	judged := held[0]
	explain.Profiles(spec, base, head, judged.Results, judged.Comparisons)
	stored, err := storeJudgement(ctx, pool, runID, jobID, judged.MachineID, judged.Results, judged.Comparisons)
	if err == nil {
		_, err = pool.Exec(ctx, `UPDATE kfarm.jobs SET held_judgement = NULL WHERE id = $1`, jobID)
	}
	if !stored {
		return nil, err
	}
	return judged.Results, err
}

// releaseJudgements stores without profiles what a run, or unless laneID is 0 one of its lanes, still holds as it ends.
func releaseJudgements(ctx context.Context, pool *db.Pool, runID, laneID int64, reason string) error {
	held, err := db.All[struct {
		ID   int64
		Spec job.Spec
	}](ctx, pool, `
		SELECT j.id, j.spec FROM kfarm.lanes l JOIN kfarm.jobs j ON j.lane_id = l.id
		WHERE l.run_id = $1 AND $2::bigint IN (0, l.id) AND j.held_judgement IS NOT NULL`, runID, laneID)
	for _, j := range held {
		if _, err := storeProfiles(ctx, pool, runID, j.ID, j.Spec, job.Result{Reason: reason}); err != nil {
			return err
		}
	}
	return err
}
