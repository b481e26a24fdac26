package cpu

import (
	"reflect"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

type planKey struct {
	problem reflect.Type
	variant string
}

// planners holds everything that the CPU can run. Each family of operations fills in its part from its own file.
var planners = map[planKey]func(planner, op.Problem) (backend.Plan, error){}

// planner is the device with one job's sizes.
type planner struct {
	*device
	sizes
}

// register makes plan the way to run one variant of problems of type P.
func register[P op.Problem](variant string, plan func(planner, P) (backend.Plan, error)) {
	planners[planKey{reflect.TypeFor[P](), variant}] = func(d planner, problem op.Problem) (backend.Plan, error) {
		return plan(d, problem.(P))
	}
}

func (d *device) Plan(task backend.Task) (backend.Plan, error) {
	if product, ok := task.Problem.(*op.MatMul); ok && task.Variant == backend.Plain {
		if err := backend.RequireF32("the "+backend.Plain+" variant", product); err != nil {
			return backend.Plan{}, err
		}
		return d.planPlainMatMul(product, task)
	}
	plan, ok := planners[planKey{reflect.TypeOf(task.Problem), task.Variant}]
	if !ok {
		return backend.Plan{}, backend.Unsupported("the CPU has no %s variant of this operation", task.Variant)
	}
	sizes, err := readSizes(task.Defines)
	if err != nil {
		return backend.Plan{}, err
	}
	return plan(planner{d, sizes}, task.Problem)
}

// repeat plans a kernel that is one function over the host's tensors. prepare
// does the untimed set-up, allocating at most scratch bytes, and returns that function.
func (d *device) repeat(path isa.Path, scratch int64, prepare func() (once func())) backend.Plan {
	return backend.Plan{HostScratch: scratch, Build: func() (backend.Kernel, error) {
		return &kernel{once: prepare(), details: d.details(path)}, nil
	}}
}

type kernel struct {
	backend.SharedMemory
	once    func()
	details backend.Details
}

func (k *kernel) Run(iterations int) (backend.Elapsed, error) {
	for range iterations {
		k.once()
	}
	return backend.Elapsed{}, nil
}

func (k *kernel) Details() backend.Details { return k.details }

func (k *kernel) Close() error { return nil }
