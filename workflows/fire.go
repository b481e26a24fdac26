package workflows

import (
	"context"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// ScheduleActivities is what Fire needs from the orchestrator, on the terms of RunActivities.
type ScheduleActivities interface {
	FireSchedule(ctx context.Context, key string, dueAt time.Time) error
}

const fireSchedule = "FireSchedule"

// FireInput names a schedule that is stored in the database.
type FireInput struct {
	Key string `json:"key"`
}

// Fire is what a Temporal Schedule starts. It submits an ordinary run, and does not wait for it.
func Fire(ctx workflow.Context, input FireInput) error {
	dueAt, scheduled := workflow.GetTypedSearchAttributes(ctx).GetTime(temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime"))
	if !scheduled {
		dueAt = workflow.GetInfo(ctx).WorkflowStartTime
	}
	return call(ctx, nil, fireSchedule, input.Key, dueAt)
}
