package driver

import (
	"cmp"
	"runtime"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
)

// Context is a GPU's primary context with one stream, in which all work is queued.
// Apart from Do and Close, its methods must be called inside Do.
type Context struct {
	lib    *dl.Library
	device int32
	handle uintptr
	// Stream is for other libraries to queue work in.
	Stream uintptr
}

// NewContext starts to use a GPU.
func (d *Driver) NewContext(gpu GPU) (*Context, error) {
	c := &Context{lib: d.lib, device: gpu.handle}
	if err := c.lib.Call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&c.handle)), uintptr(c.device)); err != nil {
		return nil, err
	}
	const nonBlocking = 1
	if err := c.Do(func() error { return c.lib.Call("cuStreamCreate", uintptr(unsafe.Pointer(&c.Stream)), nonBlocking) }); err != nil {
		return nil, cmp.Or(err, c.release())
	}
	return c, nil
}

// Do calls work with the context current. The driver keeps that for each thread, and goroutines move between threads.
func (c *Context) Do(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.lib.Call("cuCtxSetCurrent", c.handle); err != nil {
		return err
	}
	return work()
}

// Close releases the context.
func (c *Context) Close() error {
	return cmp.Or(c.Do(func() error { return c.lib.Call("cuStreamDestroy_v2", c.Stream) }), c.release())
}

func (c *Context) release() error {
	return c.lib.Call("cuDevicePrimaryCtxRelease_v2", uintptr(c.device))
}

// Wait returns when all queued work has ended. A kernel's fault is reported here.
func (c *Context) Wait() error { return c.lib.Call("cuStreamSynchronize", c.Stream) }

// Event is a mark in the stream that takes the device's time.
type Event uintptr

// NewEvent makes an event.
func (c *Context) NewEvent() (Event, error) {
	var event Event
	err := c.lib.Call("cuEventCreate", uintptr(unsafe.Pointer(&event)), 0)
	return event, err
}

// Record queues an event.
func (c *Context) Record(event Event) error {
	return c.lib.Call("cuEventRecord", uintptr(event), c.Stream)
}

// Between is the time in seconds from one past event to another.
func (c *Context) Between(start, end Event) (float64, error) {
	var milliseconds float32
	err := c.lib.Call("cuEventElapsedTime", uintptr(unsafe.Pointer(&milliseconds)), uintptr(start), uintptr(end))
	return float64(milliseconds) / 1e3, err
}

// DestroyEvent releases an event.
func (c *Context) DestroyEvent(event Event) error {
	return c.lib.Call("cuEventDestroy_v2", uintptr(event))
}

// ThreadStream is the stream that code built with --default-stream per-thread uses when it names none.
const ThreadStream = 2

// OnThreadStream makes what queue puts in ThreadStream a part of the context's stream. It marks both ends with event.
func (c *Context) OnThreadStream(event Event, queue func() error) error {
	follow := func(second, first uintptr) error {
		return cmp.Or(c.lib.Call("cuEventRecord", uintptr(event), first), c.lib.Call("cuStreamWaitEvent", second, uintptr(event), 0))
	}
	if err := follow(ThreadStream, c.Stream); err != nil {
		return err
	}
	return cmp.Or(queue(), follow(c.Stream, ThreadStream))
}

// WaitForAll returns when the work of every stream has ended.
func (c *Context) WaitForAll() error { return c.lib.Call("cuCtxSynchronize") }
