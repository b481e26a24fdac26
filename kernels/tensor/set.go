package tensor

import (
	"errors"
	"fmt"
)

// Set is all the tensors of one job.
type Set struct {
	tensors []*Tensor
	// AfterFill, if set, ends each Fill. It gives the random inputs a structure.
	AfterFill func()
}

// Add declares t.
func (s *Set) Add(t *Tensor) *Tensor {
	if t.Role == Output || t.Role == Scratch {
		t.written = []Span{{0, t.Len()}}
	}
	s.tensors = append(s.tensors, t)
	return t
}

// Input declares a tensor of random values with the given standard deviation.
func (s *Set) Input(name string, dtype DType, deviation float64, dims ...int) *Tensor {
	return s.Add(&Tensor{Name: name, DType: dtype, Dims: dims, Fill: Fill{Normal, 0, deviation}})
}

// Output declares a tensor that a kernel must write in full.
func (s *Set) Output(name string, dtype DType, dims ...int) *Tensor {
	return s.Add(&Tensor{Name: name, DType: dtype, Dims: dims, Role: Output})
}

// Named returns the tensor of that name, or nil.
func (s *Set) Named(name string) *Tensor {
	for _, t := range s.tensors {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// State declares an input of which a kernel must write some spans, such as a cache that it appends to.
func (s *Set) State(name string, dtype DType, deviation float64, written []Span, dims ...int) *Tensor {
	t := s.Input(name, dtype, deviation, dims...)
	t.written = written
	return t
}

// All lists the tensors in the order of their declaration.
func (s *Set) All() []*Tensor { return s.tensors }

// Size is the number of bytes of data in all tensors.
func (s *Set) Size() int64 {
	var total int64
	for _, t := range s.tensors {
		total += int64(t.Size())
	}
	return total
}

// Allocate gives every tensor memory, fills the inputs from seed and poisons the outputs.
func (s *Set) Allocate(seed int64, placement Placement) error {
	for i, t := range s.tensors {
		var err error
		if t.memory, err = allocate(t.Size(), guardPattern(i), placement); err != nil {
			return errors.Join(fmt.Errorf("allocating %d bytes for %s: %w", t.Size(), t.Name, err), s.Free())
		}
	}
	s.Fill(seed)
	s.Poison()
	return nil
}

// Fill gives the inputs the values of a seed.
func (s *Set) Fill(seed int64) {
	for i, t := range s.tensors {
		if t.Fill.Kind != "" {
			t.randomize(seed, i)
		}
	}
	if s.AfterFill != nil {
		s.AfterFill()
	}
}

// Seal notes the inputs as they are now, for CheckInputs and Restore. It reports whether they differ from the last time.
func (s *Set) Seal() (changed bool) {
	for _, t := range s.tensors {
		if !t.IsInput() || len(t.written) > 0 {
			continue
		}
		before := t.digest
		t.digest = t.hash()
		changed = changed || t.digest != before
		if t.Role == InPlace {
			t.original = append(t.original[:0], t.Bytes()...)
		}
	}
	return changed
}

// Restore undoes the updates in place since Seal.
func (s *Set) Restore() {
	for _, t := range s.tensors {
		copy(t.Bytes(), t.original)
	}
}

// CheckInputs reports an input that has changed since Seal.
func (s *Set) CheckInputs() error {
	for _, t := range s.tensors {
		if t.Role == Input && !t.IsOutput() && t.hash() != t.digest {
			return fmt.Errorf("changed its input %s", t.Name)
		}
	}
	return nil
}

// Poison fills everything that a kernel must write with NaN.
func (s *Set) Poison() {
	for _, t := range s.tensors {
		t.poison()
	}
}

// CheckWrites reports a write outside a tensor, or an output that is not fully written and finite.
func (s *Set) CheckWrites() error {
	for _, t := range s.tensors {
		if err := t.memory.checkFences(); err != nil {
			return fmt.Errorf("%w of %s", err, t.Name)
		}
	}
	for _, t := range s.tensors {
		if err := t.checkWritten(); err != nil {
			return err
		}
	}
	return nil
}

// Free releases the memory. No slice of it may be used afterwards.
func (s *Set) Free() error {
	var errs []error
	for _, t := range s.tensors {
		errs = append(errs, t.memory.free())
	}
	return errors.Join(errs...)
}
