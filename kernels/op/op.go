// Package op defines the operations: their parameters, their cost, their
// tensors and their right answers. It knows nothing of any back end.
package op

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formula"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// registry lists every operation. Raise an operation's formula version when its
// cost or meaning changes: that starts new series instead of bending old ones.
var registry = map[string]registration{
	"attention-forward":  {1, func() Operation { return new(attentionForwardOp) }},
	"attention-backward": {1, func() Operation { return new(attentionBackwardOp) }},
	"attention-row-sums": {1, func() Operation { return new(attentionRowSumsOp) }},
	"matmul":             {1, func() Operation { return new(MatMulShape) }},
	"peak-flops":         {1, func() Operation { return new(peakFLOPsOp) }},
	"peak-matrix-flops":  {1, func() Operation { return new(peakMatrixFLOPsOp) }},
	"read-bandwidth":     {1, func() Operation { return new(readBandwidthOp) }},

	"decode-rms-norm":          {1, func() Operation { return new(decodeRMSNormOp) }},
	"decode-qkv":               {1, func() Operation { return new(decodeQKVOp) }},
	"decode-attend":            {1, func() Operation { return new(decodeAttendOp) }},
	"decode-o-proj":            {1, func() Operation { return new(decodeOProjOp) }},
	"decode-residual-norm-q8":  {1, func() Operation { return new(decodeResidualNormQ8Op) }},
	"decode-ffn":               {1, func() Operation { return new(decodeFFNOp) }},
	"decode-residual-add":      {1, func() Operation { return new(decodeResidualAddOp) }},
	"decode-dispatch-overhead": {1, func() Operation { return new(decodeDispatchOverheadOp) }},
	"decode-token":             {1, func() Operation { return new(decodeTokenOp) }},
	"dispatch-calibrate":       {1, func() Operation { return new(dispatchCalibrateOp) }},
	"dispatch-cache":           {1, func() Operation { return new(dispatchCacheOp) }},
	"dispatch-layer":           {1, func() Operation { return new(dispatchLayerOp) }},
}

type registration struct {
	formulaVersion int
	blank          func() Operation
}

// Operation is a struct of parameters, decoded from JSON.
type Operation interface {
	// Normalize fills in defaults and refuses impossible parameters.
	Normalize(dtype tensor.DType) error
	// Work is the cost of one iteration.
	Work(dtype tensor.DType) job.Work
	// Declare adds the operation's tensors to set, without allocating them.
	Declare(set *tensor.Set, dtype tensor.DType) Problem
}

// Problem is an operation with its tensors. A back end switches on its concrete type.
type Problem interface {
	// Expect computes the right answers in float64 from the allocated inputs.
	// A large problem lets rng choose the rows to cover, and may rewrite some
	// inputs to make their answers affordable, so a kernel is built afterwards.
	Expect(rng *rand.Rand) []Expectation
}

// Oracle gives allocated tensors their inputs, and knows the right answers for them. It may be used again and again.
type Oracle interface {
	// Fill writes the inputs of a seed.
	Fill(seed int64) error
	// Expect is Problem.Expect for the inputs that the kernel was last given. The next call may overwrite what it returns.
	Expect(rng *rand.Rand) ([]Expectation, error)
	// HostBytes is the memory that it needs beyond the tensors.
	HostBytes() int64
	io.Closer
}

// Values are the parameters of op as formulas see them, with their defaults.
func Values(op Operation) formula.Values {
	if declared, ok := op.(*Declared); ok {
		return maps.Clone(declared.values)
	}
	values, fields := formula.Values{}, reflect.ValueOf(op).Elem()
	for _, f := range reflect.VisibleFields(fields.Type()) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			values[name] = job.LiteralOf(fields.FieldByIndex(f.Index).Interface()).Value()
		}
	}
	if attention, ok := op.(interface{ Keys() int }); ok {
		values["kv_seq"] = attention.Keys()
	}
	return values
}

// Names lists the built-in operations.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Blank returns the named operation with no parameters set.
func Blank(name string) (Operation, error) {
	entry, ok := registry[name]
	if !ok {
		return nil, fmt.Errorf("unknown operation %q (known: %s)", name, strings.Join(Names(), ", "))
	}
	return entry.blank(), nil
}

// Parse returns the operation that spec describes.
func Parse(spec job.Spec) (Operation, error) {
	if spec.Operation != nil {
		return parseDeclared(spec)
	}
	op, err := Blank(spec.Op)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(spec.Params))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(op); err != nil {
		return nil, fmt.Errorf("parameters of %s: %w", spec.Op, err)
	}
	return op, op.Normalize(tensor.DType(spec.DType))
}

// Define checks spec's operation, and fills in its canonical parameters, its work and its definition hash.
func Define(spec *job.Spec) error {
	op, err := Parse(*spec)
	if err != nil {
		return err
	}
	if spec.Params, err = json.Marshal(op); err != nil {
		return err
	}
	spec.Work = op.Work(tensor.DType(spec.DType))
	version := fmt.Sprint("v", registry[spec.Op].formulaVersion)
	if declared, ok := op.(*Declared); ok {
		version = declared.meaning()
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %s %s cold=%t", spec.Op, version, spec.Params, spec.Cold))
	spec.Definition = fmt.Sprintf("%x", hash[:8])
	return nil
}
