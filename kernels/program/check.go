package program

import (
	"fmt"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Seed names the tensor that holds a generator's seed.
const Seed = "seed"

// Helper resolves an operation's reference or generator over tensors of its own: float64 twins of the
// operation's, with integers as they are. A generator has only the inputs, and its seed.
func Helper(d *op.Declared, role backend.Role, tensors *tensor.Set, dtype tensor.DType) (*backend.Program, *tensor.Set, error) {
	twins, k := new(tensor.Set), d.Reference
	for _, t := range tensors.All() {
		twin := &tensor.Tensor{Name: t.Name, DType: op.AnswerType(t.DType), Dims: t.Dims, Role: t.Role, Verbatim: true}
		if role == backend.Generator {
			twin.Role = tensor.InPlace
		}
		if t.IsInput() || role == backend.Reference && t.IsOutput() {
			twins.Add(twin)
		}
	}
	if role == backend.Generator {
		k = d.Generator
		twins.Add(&tensor.Tensor{Name: Seed, DType: tensor.I64, Dims: []int{1}})
	}
	p, err := Resolve(k, Case{Tensors: twins, Params: op.Values(d), DType: op.AnswerType(dtype)})
	if err != nil {
		return nil, nil, fmt.Errorf("the %s: %w", role, err)
	}
	p.Role = role
	return p, twins, nil
}

// Check finds the mistakes in a job's formulas and names. A module's tensors are not known until it runs.
func Check(spec job.Spec) error {
	_, err := All(spec)
	return err
}

// All resolves a job's reference, generator and kernel, or nothing if its operation is a module.
func All(spec job.Spec) (programs []*backend.Program, err error) {
	operation, err := op.Parse(spec)
	if err != nil || spec.Operation != nil && spec.Operation.Module != "" {
		return nil, err
	}
	dtype, tensors := tensor.DType(spec.DType), new(tensor.Set)
	operation.Declare(tensors, dtype)
	if d, ok := operation.(*op.Declared); ok {
		roles := []backend.Role{backend.Reference}
		if d.Generator != nil {
			roles = append(roles, backend.Generator)
		}
		for _, role := range roles {
			p, _, err := Helper(d, role, tensors, dtype)
			if err != nil {
				return nil, err
			}
			programs = append(programs, p)
		}
	}
	p, err := Resolve(spec.Kernel, Case{tensors, op.Values(operation), dtype, spec.Defines})
	if err != nil {
		return nil, fmt.Errorf("the kernel %s: %w", spec.Variant, err)
	}
	return append(programs, p), nil
}
