package mtl

import (
	"errors"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// statusCompleted is MTLCommandBufferStatusCompleted.
const statusCompleted = 4

// Encoder writes the dispatches of a command buffer. Each ends before the next starts.
type Encoder struct {
	device            *Device
	commands, encoder objc.ID
	failed            bool
}

// Commands is a command buffer on its way through the queue.
type Commands struct {
	device *Device
	id     objc.ID
}

// Submit queues a command buffer with the dispatches that encode writes. The caller must Wait for it.
func (d *Device) Submit(encode func(*Encoder)) (*Commands, error) {
	defer d.objc.Pool()()
	e := &Encoder{device: d, commands: d.objc.Send(d.queue, "commandBuffer")}
	if e.commands != 0 {
		encode(e)
		e.Restart()
	}
	if e.commands == 0 || e.failed {
		return nil, errors.New("the Metal device gave no command encoder")
	}
	d.objc.Send(e.commands, "commit")
	return &Commands{d, d.objc.Retain(e.commands)}, nil
}

// current opens an encoder only when one is needed, since MPS brings its own.
func (e *Encoder) current() objc.ID {
	if e.encoder == 0 && !e.failed {
		e.encoder = e.device.objc.Send(e.commands, "computeCommandEncoder")
		e.failed = e.encoder == 0
	}
	return e.encoder
}

// Restart goes on in a new encoder, in which nothing is set.
func (e *Encoder) Restart() {
	if e.encoder != 0 {
		e.device.objc.Send(e.encoder, "endEncoding")
		e.encoder = 0
	}
}

// SetPipeline chooses the kernel.
func (e *Encoder) SetPipeline(p *Pipeline) {
	e.device.objc.Send(e.current(), "setComputePipelineState:", uintptr(p.id))
}

// SetBuffer binds the parameter [[buffer(index)]] to a byte offset in b.
func (e *Encoder) SetBuffer(index int, b *Buffer, offset int) {
	e.device.objc.Send(e.current(), "setBuffer:offset:atIndex:", uintptr(b.id), uintptr(offset), uintptr(index))
}

// SetBytes binds the parameter [[buffer(index)]] to a copy of at most 4 KB.
func (e *Encoder) SetBytes(index int, value []byte) {
	e.device.setBytes(e.current(), e.device.objc.Selector("setBytes:length:atIndex:"),
		unsafe.Pointer(unsafe.SliceData(value)), uint64(len(value)), uint64(index))
}

// SetThreadgroupMemory sizes the parameter [[threadgroup(index)]], to a multiple of 16 bytes.
func (e *Encoder) SetThreadgroupMemory(index, bytes int) {
	e.device.objc.Send(e.current(), "setThreadgroupMemoryLength:atIndex:", uintptr(bytes), uintptr(index))
}

// Dispatch runs the kernel on a grid of threadgroups, each a block of threads.
func (e *Encoder) Dispatch(grid, block [3]int) {
	sizeOf := func(axes [3]int) size { return size{uint64(axes[0]), uint64(axes[1]), uint64(axes[2])} }
	e.device.dispatch(e.current(), e.device.objc.Selector("dispatchThreadgroups:threadsPerThreadgroup:"), sizeOf(grid), sizeOf(block))
}

// Interval is when the GPU started and ended a command buffer, in seconds on the host's clock.
type Interval struct{ Start, End float64 }

// Wait blocks until the commands have ended, and releases them.
func (c *Commands) Wait() (Interval, error) {
	d := c.device
	defer d.release(&c.id)
	defer d.objc.Pool()()
	d.objc.Send(c.id, "waitUntilCompleted")
	if d.objc.Int(c.id, "status") != statusCompleted {
		return Interval{}, d.readError(d.objc.Send(c.id, "error"))
	}
	return Interval{
		Start: d.sendForSeconds(c.id, d.objc.Selector("GPUStartTime")),
		End:   d.sendForSeconds(c.id, d.objc.Selector("GPUEndTime")),
	}, nil
}
