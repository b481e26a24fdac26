package orchestrator

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
)

// metrics counts this orchestrator's own work, and reads the fleet from the database when scraped.
type metrics struct {
	store    *db.Pool
	results  *prometheus.CounterVec
	requests *prometheus.CounterVec
}

func newMetrics(s *db.Pool) *metrics {
	return &metrics{
		store: s,
		results: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "kfarm_results_total", Help: "Results of jobs that were tried, as stored by this orchestrator.",
		}, []string{"backend", "status"}),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "kfarm_http_requests_total", Help: "Requests to the HTTP API.",
		}, []string{"code"}),
	}
}

func (m *metrics) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.results, m.requests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func (m *metrics) countResult(r job.Result) {
	m.results.WithLabelValues(r.Backend, string(r.Status)).Inc()
}

func (m *metrics) countRequests(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.requests, next)
}

var (
	machineState   = prometheus.NewDesc("kfarm_machine_state", "1 for the state that a machine is in.", []string{"machine", "state"}, nil)
	machineWarning = prometheus.NewDesc("kfarm_machine_warning", "1 if a machine is in service although its canary is bad.", []string{"machine"}, nil)
	machineSeen    = prometheus.NewDesc("kfarm_machine_last_seen_timestamp_seconds", "Time of the last heartbeat.", []string{"machine"}, nil)
	machineLoad    = prometheus.NewDesc("kfarm_machine_load", "One-minute load average.", []string{"machine"}, nil)
	machineDisk    = prometheus.NewDesc("kfarm_machine_disk_free_bytes", "Free space under the data directory.", []string{"machine"}, nil)
	machineHot     = prometheus.NewDesc("kfarm_machine_hot", "1 if a machine is shedding speed to cool down.", []string{"machine"}, nil)
	overdue        = prometheus.NewDesc("kfarm_schedule_overdue", "1 if a schedule has missed a firing and not fired since.", []string{"schedule"}, nil)
	openRuns       = prometheus.NewDesc("kfarm_open_runs", "Runs that have not ended.", nil, nil)
	pendingJobs    = prometheus.NewDesc("kfarm_pending_jobs", "Jobs of open runs that have no outcome yet.", nil, nil)
)

// Describe implements prometheus.Collector.
func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{machineState, machineWarning, machineSeen, machineLoad, machineDisk, machineHot, overdue, openRuns, pendingJobs} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	flag := map[bool]float64{true: 1}

	machines, err := fleet.Machines(ctx, m.store)
	if err != nil {
		out <- prometheus.NewInvalidMetric(machineState, err)
	}
	for _, machine := range machines {
		gauge(machineState, 1, machine.Name, string(machine.State))
		if machine.LastSeen == nil {
			continue
		}
		gauge(machineWarning, flag[machine.Warning != ""], machine.Name)
		gauge(machineSeen, float64(machine.LastSeen.Unix()), machine.Name)
		gauge(machineDisk, float64(machine.Health.DiskFreeBytes), machine.Name)
		gauge(machineHot, flag[machine.Health.Hot()], machine.Name)
		if machine.Health.Load != nil {
			gauge(machineLoad, *machine.Health.Load, machine.Name)
		}
	}

	scheduled, err := schedules.List(ctx, m.store)
	if err != nil {
		out <- prometheus.NewInvalidMetric(overdue, err)
	}
	for _, schedule := range scheduled {
		gauge(overdue, flag[schedule.OverdueSince != nil], schedule.Name)
	}

	open, err := runs.Find(ctx, m.store, api.RunFilter{Open: true})
	if err != nil {
		out <- prometheus.NewInvalidMetric(openRuns, err)
		return
	}
	pending := 0
	for _, run := range open {
		pending += run.PlannedJobs - run.FinishedJobs
	}
	gauge(openRuns, float64(len(open)))
	gauge(pendingJobs, float64(pending))
}
