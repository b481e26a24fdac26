// Package planted is a CPU back end with faults planted in it, for tests that the farm catches them.
package planted

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Faults are what can be planted in an attention job. The job's length selects one.
var Faults = []string{
	"none", "zeros", "nan", "unwritten-row", "wrong-row", "overrun", "right-once", "crash", "hang",
	"too-fast", "gated", "print-environment", "transient", "transient-once", "broken-device",
}

const firstSeq = 100

// Benchmark is a suite file's entry for a job with a fault, under the fault's name. Further keys may follow.
func Benchmark(fault string, keys ...string) string {
	seq := firstSeq + slices.Index(Faults, fault)
	entry := fmt.Sprintf("op: attention-forward, params: {batch: 1, heads: 2, seq: %d, head_dim: 16}", seq)
	if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "name:") }) {
		keys = append(keys, "name: "+fault)
	}
	return "  - {" + strings.Join(append(keys, entry), ", ") + "}\n"
}

// Suite is a suite file of entries made by Benchmark.
func Suite(benchmarks ...string) string {
	return "suite: planted\nbenchmarks:\n" + strings.Join(benchmarks, "")
}

// The options through which a test steers the back end. Each names a file.
const (
	// GateOption's file must exist before a "gated" job goes on.
	GateOption = "cpu.gate"
	// JournalOption's file gets a line when each job starts and ends.
	JournalOption = "cpu.journal"
	// CanaryOption's file holds the seconds that the canary is to report, or "wrong". Without the option, which
	// users' commands would refuse, it is the file "canary" in the cache directory.
	CanaryOption = "cpu.canary"
)

// Backend is the real CPU back end with the faults added.
var Backend = backend.Backend{Name: backend.CPU, Open: func(config protocol.Config) (backend.Device, error) {
	options := map[string]string{CanaryOption: filepath.Join(config.CacheDir, "canary")}
	maps.Copy(options, config.Options)
	config.Options = nil
	honest, err := cpu.Backend.Open(config)
	return &device{honest, options}, err
}}

type device struct {
	backend.Device
	options map[string]string
}

func (d *device) Plan(task backend.Task) (backend.Plan, error) {
	plan, err := d.Device.Plan(task)
	build := plan.Build
	plan.Build = func() (backend.Kernel, error) {
		honest, err := build()
		if err != nil {
			return nil, err
		}
		switch p := task.Problem.(type) {
		case *op.AttentionForward:
			k := &attention{Kernel: honest, device: d, problem: p, fault: "none"}
			if i := p.Seq - firstSeq; i >= 0 && i < len(Faults) {
				k.fault = Faults[i]
			}
			return k, d.journal("start", p)
		case *op.PeakFLOPs:
			setting, _ := os.ReadFile(d.options[CanaryOption])
			return &canary{honest, p, string(setting)}, nil
		}
		return honest, nil
	}
	return plan, err
}

func (d *device) journal(event string, p *op.AttentionForward) error {
	if d.options[JournalOption] == "" {
		return nil
	}
	file, err := os.OpenFile(d.options[JournalOption], os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = fmt.Fprintln(file, event, os.Getpid(), p.Seq-firstSeq)
	return err
}

type attention struct {
	backend.Kernel
	device  *device
	problem *op.AttentionForward
	fault   string
	runs    int
}

func (k *attention) Close() error {
	if err := k.device.journal("end", k.problem); err != nil {
		return err
	}
	return k.Kernel.Close()
}

func (k *attention) Run(iterations int) (backend.Elapsed, error) {
	k.runs++
	if k.fault == "right-once" && k.runs > 1 {
		return backend.Elapsed{}, nil
	}
	out := k.problem.O.Tensor.F32()
	row := out[k.problem.O.At(0, 1, 57):][:k.problem.HeadDim]
	before := slices.Clone(row)
	elapsed, err := k.Kernel.Run(iterations)
	switch k.fault {
	case "zeros":
		clear(out)
	case "nan":
		row[3] = float32(math.NaN())
	case "unwritten-row":
		copy(row, before)
	case "wrong-row":
		// Against a typical element, this is well past a row's limit, and too little to move the whole output past its own.
		var squares float64
		for _, x := range out {
			squares += float64(x * x)
		}
		for i := range row {
			row[i] += float32(2.5e-4 * math.Sqrt(squares/float64(len(out))))
		}
	case "overrun":
		unsafe.Slice(&out[0], len(out)+1)[len(out)] = 1
	case "crash":
		fmt.Println("about to crash \x00\x1b[31m")
		const farAway = 1 << 40
		unsafe.Slice(&out[0], farAway)[farAway-1] = 1
	case "hang":
		time.Sleep(time.Hour)
	case "too-fast":
		elapsed.Device = 1e-12
	default:
		return elapsed, k.misbehaveAsMachine()
	}
	return elapsed, err
}

func (k *attention) misbehaveAsMachine() error {
	gate := k.device.options[GateOption]
	switch k.fault {
	case "gated":
		for !exists(gate) {
			time.Sleep(10 * time.Millisecond)
		}
	case "print-environment":
		fmt.Println(os.Args, os.Environ())
	case "transient":
		return backend.Transient("the device is busy")
	case "transient-once":
		if !exists(gate + ".tried") {
			return backend.Transient("the device is busy: %v", os.WriteFile(gate+".tried", nil, 0o644))
		}
	case "broken-device":
		return backend.Broken("the card has failed")
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// canary reports a scripted time, so that tests of health do not depend on how busy their machine is.
type canary struct {
	backend.Kernel
	problem *op.PeakFLOPs
	setting string
}

func (k *canary) Run(iterations int) (backend.Elapsed, error) {
	elapsed, err := k.Kernel.Run(iterations)
	seconds, notNumber := strconv.ParseFloat(k.setting, 64)
	if notNumber != nil {
		seconds = 0.01
	}
	if k.setting == "wrong" {
		clear(k.problem.Y.F32())
	}
	elapsed.Device = job.Seconds(seconds * float64(iterations))
	return elapsed, err
}
