package python

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	// A kernel may be this many times as far from the right answer as the module itself is in the job's type, but no
	// further than loosestTolerance. One bit less of precision passes, and bf16 in place of TF32 or f16 fails.
	errorAllowance, loosestTolerance = 3, 0.1
	// rowAllowance is a little less than the check allows the worst row beyond the tolerance.
	rowAllowance = 4
	// answerPrefix starts the name of the tensor that holds an output's right answer.
	answerPrefix = "="
)

// OpenModule imports the job's operation, which is a PyTorch module, and declares its tensors. They must be allocated as Shared.
func OpenModule(config protocol.Config, spec job.Spec, files backend.Files, d *op.Declared, tensors *tensor.Set) (op.Oracle, error) {
	dtype := tensor.DType(spec.DType)
	if dtype != tensor.F64 && !slices.Contains(tensor.Floats, dtype) {
		return nil, fmt.Errorf("a module runs in f32, f16, bf16 or f64, not in %s", dtype)
	}
	// The build may have made the only Python that has PyTorch.
	named := ""
	if spec.Kernel != nil && spec.Kernel.Framework != "" {
		named = spec.Kernel.Compiler
	}
	interpreter, err := findInterpreter(config, named, files.Dir)
	if err != nil {
		return nil, err
	}
	// Apple's GPUs have no float64.
	o := &oracle{operation: d, tensors: tensors, onHost: spec.Backend != backend.CUDA}
	described := description{Role: "oracle", Framework: "torch", Backend: backend.CUDA, Module: describeModule(d, dtype)}
	if o.onHost {
		described.Backend = backend.CPU
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, backend.Transient("starting Python: %w", err)
	}
	defer theirs.Close()
	if o.host, err = start(config, interpreter, files.Dir, described, nil, theirs); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	o.socket = ours
	if err := o.declare(); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	// Darwin cannot make them close-on-exec from the start.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "files"), os.NewFile(uintptr(fds[1]), "files"), nil
}

// oracle runs the module in float64, in a process that the kernel has no part in.
type oracle struct {
	host *host
	// socket carries the tensors' files, which do not exist when the host starts.
	socket    *os.File
	operation *op.Declared
	onHost    bool

	tensors  *tensor.Set
	inputs   []*tensor.Tensor
	answers  tensor.Set
	attached bool
}

func (o *oracle) declare() error {
	var reply struct{ Tensors []sharedTensor }
	if err := o.call("declare", nil, &reply); err != nil {
		return err
	}
	for _, s := range reply.Tensors {
		t := &tensor.Tensor{Name: s.Name, DType: s.DType, Dims: s.Shape, Role: tensor.Output, Verbatim: true}
		if s.Input {
			t.Role, o.inputs = tensor.Input, append(o.inputs, t)
		}
		if s.InPlace {
			t.Role = tensor.InPlace
		}
		if o.tensors.Add(t).IsOutput() {
			o.answers.Add(&tensor.Tensor{Name: answerPrefix + t.Name, DType: op.AnswerType(t.DType), Dims: t.Dims})
		}
	}
	return nil
}

func (o *oracle) call(method string, argument, reply any) error {
	if err := o.host.call(method, argument, reply); err != nil {
		return fmt.Errorf("%w (in the operation's module)", err)
	}
	return nil
}

func (o *oracle) attach() error {
	o.attached = true
	if err := o.answers.Allocate(0, tensor.Shared); err != nil {
		return backend.Transient("too little memory is free: %w", err)
	}
	for _, t := range slices.Concat(o.inputs, o.answers.All()) {
		if err := unix.Sendmsg(int(o.socket.Fd()), []byte{0}, unix.UnixRights(int(t.File().Fd())), nil, 0); err != nil {
			return backend.Transient("giving Python the tensor %s: %w", t.Name, err)
		}
		if err := o.call("attach", describeTensor(t), nil); err != nil {
			return err
		}
	}
	return nil
}

func (o *oracle) Fill(seed int64) error {
	if !o.attached {
		if err := o.attach(); err != nil {
			return err
		}
	}
	return o.call("fill", seed, nil)
}

func (o *oracle) Expect(*rand.Rand) (expected []op.Expectation, err error) {
	var reply struct {
		Errors map[string]struct{ Whole, Row float64 }
	}
	calibrate := o.operation.Tolerance.Relative == 0
	if err := o.call("expect", calibrate, &reply); err != nil {
		return nil, err
	}
	for _, t := range o.tensors.All() {
		if !t.IsOutput() {
			continue
		}
		tolerance := o.operation.Tolerance
		if own, known := reply.Errors[t.Name]; known {
			tolerance.Relative = max(op.DefaultTolerance(t.DType), min(loosestTolerance, errorAllowance*max(own.Whole, own.Row/rowAllowance)))
		}
		e, err := op.ExpectWhole(o.tensors, t, o.answers.Named(answerPrefix+t.Name).Bytes(), tolerance)
		if err != nil {
			return nil, err
		}
		expected = append(expected, e)
	}
	return expected, nil
}

func (o *oracle) HostBytes() int64 {
	bytes := o.answers.Size()
	if o.onHost {
		// The inputs as drawn, and every tensor in float64.
		for _, t := range o.tensors.All() {
			bytes += int64(t.Size() + tensor.F64.Bytes(t.Len()))
		}
	}
	return bytes
}

func (o *oracle) Close() error {
	return errors.Join(o.host.Close(), o.socket.Close(), o.answers.Free())
}
