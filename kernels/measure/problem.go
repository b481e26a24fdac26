package measure

import (
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/native"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/program"
	"github.com/kernelfarm/kernelfarm/kernels/python"
	"github.com/kernelfarm/kernelfarm/kernels/reference"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// declare gives the measurement its tensors, its oracle and its task, whoever wrote the operation and the kernel.
func (m *measurement) declare() error {
	operation, err := op.Parse(m.spec)
	if err != nil {
		return err
	}
	dtype := tensor.DType(m.spec.DType)
	m.task = backend.Task{
		Problem: operation.Declare(&m.tensors, dtype), Tensors: &m.tensors,
		Variant: m.spec.Variant, Defines: m.spec.Defines, Timer: m.spec.Timer, Cold: m.spec.Cold,
	}
	switch declared, isDeclared := operation.(*op.Declared); {
	case !isDeclared:
		m.oracle = builtinOracle{m.task.Problem, &m.tensors}
	case declared.Module != "":
		m.options.Placement = tensor.Shared
		err = m.building(func() (err error) {
			m.oracle, err = python.OpenModule(m.options.Config, m.spec, m.options.Files, declared, &m.tensors)
			return err
		})
		m.result.Work.Bytes = movedBytes(&m.tensors)
	default:
		m.oracle, err = reference.New(declared, &m.tensors, dtype, m.options.Files, m.loadHelper)
	}
	if err != nil || m.spec.Kernel == nil {
		return err
	}
	if m.spec.Operation != nil {
		m.oracle = &preparedOracle{Oracle: m.oracle, tensors: &m.tensors, known: m.knowsAnswers()}
	}
	m.task.Program, err = program.Resolve(m.spec.Kernel, program.Case{Tensors: &m.tensors, Params: op.Values(operation), DType: dtype, Defines: m.spec.Defines})
	if err == nil {
		m.task.Program.Files = m.options.Files
	}
	return err
}

// movedBytes counts each input and each output once.
func movedBytes(tensors *tensor.Set) float64 {
	total := tensors.Size()
	for _, t := range tensors.All() {
		if t.Role == tensor.InPlace {
			total += int64(t.Size())
		}
	}
	return float64(total)
}

// planTask hands a task to whoever can run it: Python reaches several devices, and every other language belongs to one.
func (m *measurement) planTask(task backend.Task) (backend.Plan, error) {
	switch {
	case task.Program == nil:
		return m.device.Plan(task)
	case task.Program.Framework != "":
		return python.Load(m.options.Config, m.spec.Backend, task)
	default:
		return m.device.Load(task)
	}
}

// loadHelper plans a reference or a generator, which runs on the CPU whatever the job's device.
func (m *measurement) loadHelper(task backend.Task) (plan backend.Plan, err error) {
	if known := m.known(); known != nil {
		if known.Builds == nil {
			known.Builds = map[string]string{}
		}
		task.Program.Builds = known.Builds
	}
	if task.Program.Framework != "" {
		plan, err = python.Load(m.options.Config, backend.CPU, task)
	} else {
		plan, err = native.Load(m.options.Config, task)
	}
	inner := plan
	plan.Build = func() (backend.Kernel, error) { return m.build(inner) }
	return plan, err
}

type builtinOracle struct {
	problem op.Problem
	tensors *tensor.Set
}

func (o builtinOracle) Fill(seed int64) error {
	o.tensors.Fill(seed)
	return nil
}

func (o builtinOracle) Expect(rng *rand.Rand) ([]op.Expectation, error) {
	return o.problem.Expect(rng), nil
}

func (builtinOracle) HostBytes() int64 { return 0 }
func (builtinOracle) Close() error     { return nil }
