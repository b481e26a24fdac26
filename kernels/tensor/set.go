package tensor

import (
	"errors"
	"fmt"
)

// Set is all the tensors of one job.
type Set struct{ tensors []*Tensor }

// Input declares a tensor of random values with the given standard deviation.
func (s *Set) Input(name string, dtype DType, deviation float64, dims ...int) *Tensor {
	t := &Tensor{Name: name, DType: dtype, Dims: dims, deviation: float32(deviation)}
	s.tensors = append(s.tensors, t)
	return t
}

// Output declares a tensor that a kernel must write in full.
func (s *Set) Output(name string, dtype DType, dims ...int) *Tensor {
	t := s.Input(name, dtype, 0, dims...)
	t.written = []Span{{0, t.Len()}}
	return t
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
		if t.memory, err = allocate(t.Size(), placement); err != nil {
			return errors.Join(fmt.Errorf("allocating %d bytes for %s: %w", t.Size(), t.Name, err), s.Free())
		}
		if t.deviation > 0 {
			t.randomize(seed, i)
		}
	}
	s.Poison()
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
