package ipu

import (
	"errors"
	"fmt"
	"os"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// exchange is the nameless file through which tensors reach the child. Their
// fences go with them, so a transfer that overruns is caught like any other.
type exchange struct {
	file *os.File
	// starts is where each tensor's fenced region begins.
	starts map[*tensor.Tensor]int64
}

// newExchange writes every tensor, which also claims the disk space that the child will map.
func newExchange(dir string, tensors []*tensor.Tensor) (*exchange, error) {
	file, err := atomicfile.Scratch(dir)
	if err != nil {
		return nil, err
	}
	e := &exchange{file: file, starts: map[*tensor.Tensor]int64{}}
	var size int64
	for _, t := range tensors {
		region, _ := t.Fenced()
		e.starts[t] = size
		size += int64(len(region))
		err = errors.Join(err, e.put(t))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return e, nil
}

func (e *exchange) put(t *tensor.Tensor) error {
	region, _ := t.Fenced()
	_, err := e.file.WriteAt(region, e.starts[t])
	return err
}

func (e *exchange) get(t *tensor.Tensor) error {
	region, _ := t.Fenced()
	_, err := e.file.ReadAt(region, e.starts[t])
	return err
}

// restore gives the file the values that t had before it was updated in place.
func (e *exchange) restore(t *tensor.Tensor) error {
	_, dataOffset := t.Fenced()
	_, err := e.file.WriteAt(t.Given(), e.starts[t]+int64(dataOffset))
	return err
}

// streamElements keeps each stream to 64 MiB, well within Poplar's limit of 128 MB. Tests lower it.
var streamElements = 16 << 20

// locate gives the requests that move o between the file and the device, one for each of its streams.
func (e *exchange) locate(o operand) (requests []fields) {
	_, dataOffset := o.tensor.Fenced()
	bytes := o.tensor.DType.Bytes
	for first := 0; first < o.span.Len; first += streamElements {
		stream := o.name
		if first > 0 {
			stream = fmt.Sprint(o.name, ":", first)
		}
		requests = append(requests, fields{
			"tensor": stream, "offset": e.starts[o.tensor] + int64(dataOffset+bytes(o.span.Offset+first)), "bytes": bytes(min(streamElements, o.span.Len-first)),
		})
	}
	return requests
}
