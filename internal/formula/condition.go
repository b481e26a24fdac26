package formula

import (
	"maps"

	"github.com/expr-lang/expr/vm"
)

// Condition is Holds for a formula that is asked millions of times. It is not safe for concurrent use.
type Condition struct {
	formula     *Formula
	environment map[string]any
	machine     vm.VM
}

// Condition starts with no name set.
func (f *Formula) Condition() *Condition {
	return &Condition{formula: f, environment: maps.Clone(functions)}
}

// Chooser returns a function that gives a name the value at an index.
func (c *Condition) Chooser(name string, values ...any) func(index int) {
	key, ready, last := "$_"+name, make([]any, len(values)), -1
	for i, value := range values {
		ready[i] = value
		if n, ok := value.(int); ok {
			ready[i] = float64(n)
		}
	}
	return func(index int) {
		if index != last {
			c.environment[key], last = ready[index], index
		}
	}
}

// Holds is false where the formula cannot be worked out.
func (c *Condition) Holds() bool {
	result, err := c.machine.Run(c.formula.program, c.environment)
	return err == nil && result == true
}
