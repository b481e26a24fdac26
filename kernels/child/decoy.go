package child

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// TakesDecoy reports whether a stretch of t may stand in for another, and leave a valid input. In a batch that is
// checked, a child gives all calls but the last such a decoy, so a kernel that repeats an answer within a batch is wrong.
func TakesDecoy(task backend.Task, t *tensor.Tensor) bool {
	// A generator's values, and a module's integers, may depend on their places.
	if declared, ok := task.Problem.(*op.Declared); ok && declared.Generator != nil || task.Program.Role != "" {
		return false
	}
	return t.IsInput() && !t.IsOutput() && !t.DType.IsQuantized() && t.Len() > 1 && (t.Fill.Kind != "" || !t.DType.IsInteger())
}
