// Command livegate is a runner with the real CPU kernels, one of which can be built 10% slower. run.sh compares two such builds.
package main

import (
	"strconv"
	"time"

	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
)

// slowSeq is set by the linker: the length at which forward attention is slowed.
var slowSeq string

func main() {
	runner.Main([]backend.Backend{{Name: backend.CPU, Open: func(config protocol.Config) (backend.Device, error) {
		honest, err := cpu.Backend.Open(config)
		return device{honest}, err
	}}})
}

type device struct{ backend.Device }

func (d device) Plan(task backend.Task) (backend.Plan, error) {
	plan, err := d.Device.Plan(task)
	if forward, ok := task.Problem.(*op.AttentionForward); ok && strconv.Itoa(forward.Seq) == slowSeq {
		build := plan.Build
		plan.Build = func() (backend.Kernel, error) {
			honest, err := build()
			return slowed{honest}, err
		}
	}
	return plan, err
}

type slowed struct{ backend.Kernel }

// Run spins, since a sleep would overshoot and let the core cool.
func (s slowed) Run(iterations int) (backend.Elapsed, error) {
	start := time.Now()
	elapsed, err := s.Kernel.Run(iterations)
	for end := time.Since(start) * 11 / 10; time.Since(start) < end; {
		continue
	}
	return elapsed, err
}
