// Package python loads functions in NumPy, PyTorch, Triton and MLX, on whichever device their framework reaches, and
// PyTorch modules as operations. The user's code runs in a child process, under the host in kfarm_host.
package python

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Load plans a kernel, a reference or a generator on the device of the named back end.
func Load(config protocol.Config, backendName string, task backend.Task) (backend.Plan, error) {
	p := task.Program
	if task.Cold && backendName != backend.CUDA {
		return backend.Plan{}, backend.Unsupported("Python kernels can be measured cold only on CUDA")
	}
	if len(p.Flags) > 0 {
		return backend.Plan{}, fmt.Errorf("%s is Python, which takes defines but no flags", p.Sources[0])
	}
	d := description{
		Role: string(p.Role), Framework: p.Framework, Backend: backendName, Source: p.Sources[0], Include: append([]string{}, p.Include...),
		launcher: task.Pass.Launcher, Defines: p.Defines, Cold: task.Cold, Synchronous: task.Timer == job.TimerWall,
	}
	d.Inputs, d.Outputs = inputsAndOutputs(task)
	for _, l := range p.Launches {
		described, err := describeLaunch(l, backendName)
		if err != nil {
			return backend.Plan{}, err
		}
		d.Launches = append(d.Launches, described)
	}
	if declared, ok := task.Problem.(*op.Declared); ok && declared.Module != "" {
		d.Module = describeModule(declared, p.DType)
	}
	interpreter, err := findInterpreter(config, p.Compiler, p.Dir)
	if err != nil {
		return backend.Plan{}, err
	}
	tensors := task.Tensors.All()
	plan := backend.Plan{Child: true, Build: func() (backend.Kernel, error) {
		h, err := start(config, interpreter, p.Dir, d, tensors)
		if err != nil {
			return nil, err
		}
		var built struct {
			LeftOut []string `json:"left_out"`
		}
		if err := h.call("build", nil, &built); err != nil {
			return nil, h.abandon(err)
		}
		for _, t := range tensors {
			if t.Optional && slices.Contains(built.LeftOut, t.Name) {
				t.Role = tensor.Scratch
			}
		}
		inPlace := slices.ContainsFunc(tensors, func(t *tensor.Tensor) bool { return t.Role == tensor.InPlace })
		return kernel{h, inPlace || backendName != backend.CPU}, nil
	}}
	if backendName != backend.CUDA {
		// The kernel works on copies, and returns arrays of its own.
		plan.HostScratch = task.Tensors.Size()
	}
	return plan, nil
}

type kernel struct {
	*host
	// pauses is set if there is untimed work between iterations.
	pauses bool
}

// Capture implements backend.Capturer.
func (k kernel) Capture(dir string) error {
	err := k.call("capture", filepath.Join(dir, backend.CaptureFolder), nil)
	// A profiler that started the process writes its report as that ends.
	k.Finish()
	return err
}

// Run believes in untimed work only where there is some, since it excuses time that the kernel's own clock does not show.
func (k kernel) Run(iterations int) (backend.Elapsed, error) {
	elapsed, err := k.host.Run(iterations)
	if !k.pauses {
		elapsed.Untimed = 0
	}
	return elapsed, err
}
