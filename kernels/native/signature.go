package native

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// signature is what an entry takes.
type signature struct {
	Parameters []cType
	// Returns is nil for void.
	Returns *cType
}

// cType is as much of a type as a call depends on.
type cType struct {
	// Name is as the source spells it, without qualifiers.
	Name string
	// Number is empty unless this is a number that a tensor can hold.
	Number tensor.DType
	// Target is set for a pointer.
	Target *cType
	// Opaque marks void, structures and vectors of integers, which may stand for any element.
	Opaque bool
}

func (s *signature) String() string {
	names := make([]string, len(s.Parameters))
	for i, p := range s.Parameters {
		names[i] = p.Name
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// bind holds a launch's arguments against s, and gives its numbers their parameters' types.
func (s *signature) bind(l backend.Launch, role backend.Role) ([]backend.Arg, error) {
	if s == nil {
		return l.Args, nil
	}
	if len(l.Args) != len(s.Parameters) {
		texts := make([]string, len(l.Args))
		for i, arg := range l.Args {
			texts[i] = arg.Text
		}
		return nil, fmt.Errorf("%s takes %d arguments %s, and args gives %d [%s]", l.Entry, len(s.Parameters), s, len(l.Args), strings.Join(texts, ", "))
	}
	// The caller would have to make room for a structure.
	if r := s.Returns; r != nil && r.Number == "" && r.Target == nil {
		return nil, fmt.Errorf("%s returns %s; an entry writes its answer to its outputs", l.Entry, r.Name)
	}
	args := make([]backend.Arg, len(l.Args))
	for i, arg := range l.Args {
		var err error
		if args[i], err = s.Parameters[i].accept(arg, role); err != nil {
			return nil, fmt.Errorf("argument %d of %s%s: %w", i+1, l.Entry, s, err)
		}
	}
	return args, nil
}

func (c cType) accept(arg backend.Arg, role backend.Role) (backend.Arg, error) {
	switch t := arg.Tensor; {
	case c.Target == nil && c.Number == "":
		return arg, fmt.Errorf("only pointers and numbers can be passed, not %s", c.Name)
	case t == nil && c.Target != nil:
		return arg, fmt.Errorf("%s is a number, and the parameter is the pointer %s", arg.Text, c.Name)
	case t == nil:
		// i64(n) is a fair way to write a size_t.
		arg.Typed = arg.Typed && !sameWidthIntegers(arg.Type, c.Number)
		return arg.As(c.Number)
	case c.Target == nil:
		return arg, fmt.Errorf("%s is a tensor, and the parameter is the number %s", arg.Text, c.Name)
	case c.Target.canBeElementOf(t.DType):
		return arg, nil
	case role != "" && t.DType == tensor.F64:
		return arg, fmt.Errorf("a %s gets %s as double*, whatever its type in the kernel, and the parameter is %s", role, t.Name, c.Name)
	default:
		return arg, fmt.Errorf("%s holds %s, and the parameter is %s", t.Name, t.DType, c.Name)
	}
}

func sameWidthIntegers(a, b tensor.DType) bool {
	return a.IsInteger() && b.IsInteger() && a.Bytes(1) == b.Bytes(1)
}

func (c cType) canBeElementOf(dtype tensor.DType) bool {
	switch {
	case c.Opaque || c.Number == dtype || sameWidthIntegers(c.Number, dtype):
		return true
	case !c.Number.IsInteger() || dtype.IsInteger() || dtype == tensor.F32 || dtype == tensor.F64:
		return false
	default:
		// C has no such type everywhere, so it is handled as bits.
		return dtype.IsQuantized() || c.Number.Bytes(1) == 1 || c.Number.Bytes(1) == dtype.Bytes(1)
	}
}
