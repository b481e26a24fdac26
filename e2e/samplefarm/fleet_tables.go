package samplefarm

import (
	"fmt"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

const (
	incidentReason = "the cuda canary is 30% slower than usual"
	drainReason    = "its fan is being replaced"
)

func (l *lab) fleetTables() []table {
	ailing, drained := l.machineNamed(AilingGPU), l.machineNamed(DrainedMac)
	began, ended := l.incidentSpan()
	return []table{
		{"machines", "name id labels backends devices version protocol health last_seen presence hold hold_reason state_since canary_due_at",
			each(l.machines, l.machineRow)},
		{"canaries", "machine_id backend attempt class seconds usual_seconds grade measured_at", slices.Values(l.canaryRows())},
		{"incidents", "machine_id backend reason began_at ended_at", slices.Values([][]any{{ailing.id, backend.CUDA, incidentReason, began, ended}})},
		{"machine_events", "machine_id changed_at old_state new_state reason", slices.Values(slices.Concat(slices.Collect(each(l.machines, l.firstEventRow)), [][]any{
			{l.machineNamed(UpdatedMac).id, l.story.OSUpdate.Time.Add(-time.Hour), "online", "stopped", nil},
			{l.machineNamed(UpdatedMac).id, l.story.OSUpdate.Time, "stopped", "online", nil},
			{ailing.id, ended.Add(-l.commitGap() / 10), "online", "quarantined", incidentReason},
			{ailing.id, ended, "quarantined", "online", nil},
			{drained.id, l.story.Last.Time, "online", "offline", "no heartbeat"},
			{drained.id, l.End, "offline", "drained", drainReason},
		}))},
	}
}

func (l *lab) firstEventRow(m *machine) []any {
	return []any{m.id, l.story.First.Time, "stopped", "online", nil}
}

func (l *lab) machineNamed(name string) *machine {
	return l.machines[slices.IndexFunc(l.machines, func(m *machine) bool { return m.name == name })]
}

func (l *lab) incidentSpan() (began, ended time.Time) {
	return l.story.Incident.Time, l.commits[l.story.Incident.Index+2].Time
}

func (l *lab) machineRow(m *machine) []any {
	labels, backends, devices := m.describe()
	beat := api.Health{DiskFreeBytes: 400 << 30}
	beat.Load, beat.Thermal, beat.Power = new(0.2), "nominal", "ac"
	drained, since := m.name == DrainedMac, l.story.First.Time
	if drained {
		since = l.End
	}
	// No canary is ever due, since there is no worker to run one.
	return []any{m.name, m.id, labels, backends, devices, "synthetic", api.WorkerProtocol, beat, l.End, "online",
		when(drained, "drained"), when(drained, drainReason), since, l.End.AddDate(100, 0, 0)}
}

// canaryRows has a reading of each device twice between commits, or in a large lab as often as a real farm.
func (l *lab) canaryRows() (rows [][]any) {
	interval := l.commitGap() / 2
	if l.Results > 0 {
		interval = max(15*time.Minute, interval/20)
	}
	began, ended := l.incidentSpan()
	for at := l.story.First.Time; !at.After(l.End); at = at.Add(interval) {
		for _, m := range l.machines {
			for _, d := range m.devices {
				usual := 0.01 / d.f32TFLOPs
				seconds, grade := usual*l.jitter(usualNoise), health.Good
				switch {
				case m.name == AilingGPU && at.After(began) && at.Before(ended):
					seconds, grade = seconds*IncidentFactor, health.Slow
				case m.name == UpdatedMac && d.backend == backend.Metal && !at.Before(l.story.OSUpdate.Time):
					seconds *= OSUpdateFactor
				}
				rows = append(rows, []any{m.id, d.backend, fmt.Sprint("synthetic-", len(rows)), d.chip, seconds, usual, string(grade), at})
			}
		}
	}
	return rows
}
