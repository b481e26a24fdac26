package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/suite"
)

// scripted takes the given seconds an iteration by the wall clock, and half of that by the device's.
func scripted(timer job.Timer, each job.Seconds) *side {
	return &side{timer: timer, run: func(_, iterations int) (backend.Elapsed, error) {
		total := each * job.Seconds(iterations)
		return backend.Elapsed{Wall: total, Device: total / 2}, nil
	}}
}

func TestATurnFillsItsTimeAndIsReadFromTheJobsClock(t *testing.T) {
	for timer, want := range map[job.Timer]float64{job.TimerWall: 1e-5, job.TimerDevice: 0.5e-5} {
		s := scripted(timer, 1e-5)
		_, err := s.calibrate(50 * time.Millisecond)
		require.NoError(t, err)
		require.InDelta(t, 6000, s.batch, 1000)
		require.NoError(t, s.takeTurn())
		require.InEpsilonSlice(t, []float64{want}, s.seconds, 1e-9)
	}
}

func TestRatiosAreTakenWithinARound(t *testing.T) {
	fast, slow := side{seconds: []float64{1, 10, 4}}, side{seconds: []float64{2, 20, 5}}
	require.Equal(t, 2.0, fast.timesAsFast(&slow))
}

func TestMeansAreGeometricAndKeepOperationsApart(t *testing.T) {
	withRatio := func(operation string, ratio float64) row {
		return row{Operation: operation, Peer: &peerFigures{Ratio: ratio}}
	}
	rows := []row{withRatio("a", 8), withRatio("b", 3), {Operation: "a"}, withRatio("a", 0.5)}
	require.Equal(t, []mean{{"a", 2, 2, 0.5}, {"b", 1, 3, 3}}, meansByOperation(rows))
}

func TestTheCeilingIsTheOneThatBindsTheJob(t *testing.T) {
	limit := func(name, dtype string, work job.Work) ceiling {
		return ceiling{&ours{side: side{name: name}, spec: job.Spec{ID: job.ID{DType: dtype}, Work: work}}, 1}
	}
	c := comparator{ceilings: []ceiling{limit("flops", "f32", job.Work{FLOPs: 100}), limit("bytes", "f32", job.Work{Bytes: 10})}}
	binding := func(dtype string, flops float64) string {
		return c.bindingCeiling(job.Spec{ID: job.ID{DType: dtype}, Work: job.Work{FLOPs: flops, Bytes: 1}}).name
	}
	require.Equal(t, []string{"bytes", "flops", "flops"}, []string{binding("f32", 9), binding("f32", 11), binding("f16", 11)})
	c.ceilings = append(c.ceilings, limit("matrix", "f16", job.Work{FLOPs: 1000}))
	require.Equal(t, []string{"bytes", "matrix", "flops"}, []string{binding("f16", 99), binding("f16", 101), binding("f32", 101)})
}

func execute(t *testing.T, args ...string) ([]byte, error) {
	var out bytes.Buffer
	command := newCommand()
	command.SetArgs(args)
	command.SetOut(&out)
	command.SetErr(io.Discard)
	err := command.ExecuteContext(t.Context())
	return out.Bytes(), err
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for want, args := range map[string][]string{
		"no-such-suite":        {"no-such-suite"},
		"no-such-case":         {"smoke", "--case", "no-such-case"},
		"none of the selected": {"chunked", "--case", "4x6x2*"},
		"must be above 0":      {"smoke", "--rounds", "0"},
	} {
		_, err := execute(t, args...)
		require.ErrorContains(t, err, want)
	}
}

func TestJobsHaveTheSizesTunedForTheirChip(t *testing.T) {
	t.Chdir(t.TempDir())
	const tuned = "tuned: [{name: square, variant: tuned, dtype: f32, backend: cpu, chip: mine, defines: {matmul_rows: 132, matmul_columns: 64, matmul_depth: 128}}]"
	require.NoError(t, os.WriteFile("dispatch.tuned.yaml", []byte(tuned), 0o600))
	for chip, want := range map[string]job.Defines{"mine": {"matmul_rows": "132", "matmul_columns": "64", "matmul_depth": "128"}, "other": nil} {
		specs, err := timedJobs([]string{"smoke", "dispatch"}, suite.Filter{Cases: []string{"square"}, Variants: []string{backend.Tuned}}, backend.CPU, chip)
		require.NoError(t, err)
		require.Len(t, specs, 1)
		require.Equal(t, want, specs[0].Defines, chip)
	}
}

func TestPyTorchIsToldWhichGPUToUse(t *testing.T) {
	echo := filepath.Join(t.TempDir(), "python")
	const script = `#!/bin/sh
while read -r _; do printf '{"version": "%s"}\n' "$2"; done`
	require.NoError(t, os.WriteFile(echo, []byte(script), 0o700))
	start := func(program string) (*python, error) {
		config := protocol.Config{CacheDir: t.TempDir(), Options: map[string]string{"cuda.device": "3"}}
		return startPython(t.Context(), settings{python: program, config: config}, io.Discard)
	}
	peer, err := start(echo)
	require.NoError(t, err)
	peer.stop()
	require.Equal(t, "3", peer.version)

	for want, program := range map[string]string{"starting Python": echo + "-absent", "must have PyTorch": "false"} {
		_, err := start(program)
		require.ErrorContains(t, err, want)
	}
}

const tinySuite = `suite: tiny
benchmarks:
  - &forward
    name: forward
    op: attention-forward
    cases:
      grouped: {batch: 1, heads: 4, kv_heads: 2, seq: 40, head_dim: 16, causal: true, layout: bthd}
      packed: {batch: 1, heads: 2, seq: 40, head_dim: 16, layout: packed}
  - {<<: *forward, name: backward, op: attention-backward}
  - {<<: *forward, name: sums, op: attention-row-sums}
`

func TestEachJobMeetsItsCeiling(t *testing.T) {
	testenv.Slow(t)
	file := filepath.Join(t.TempDir(), "tiny.yaml")
	require.NoError(t, os.WriteFile(file, []byte(tinySuite), 0o600))
	out, err := execute(t, file, "--json", "--rounds", "2", "--turn", "1ms")
	require.NoError(t, err)

	var r report
	require.NoError(t, json.Unmarshal(out, &r))
	require.Len(t, r.Rows, 6)
	for _, row := range r.Rows {
		require.Positive(t, row.Ceiling.Share)
		require.Contains(t, r.table(), "| "+row.Name+" tuned f32 |")
	}
}
