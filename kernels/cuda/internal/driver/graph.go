package driver

import (
	"cmp"
	"unsafe"
)

// Graph is recorded work that one call queues again.
type Graph uintptr

// Capture records what queue puts in the stream, without running it. If each is set, it is told of every kernel there.
func (c *Context) Capture(queue func() error, each func(Function, Shape) error) (Graph, error) {
	const threadLocalMode = 1
	if err := c.lib.Call("cuStreamBeginCapture_v2", c.Stream, threadLocalMode); err != nil {
		return 0, err
	}
	var recording uintptr
	var graph Graph
	// The capture must be ended even if queueing failed.
	err := cmp.Or(queue(), c.lib.Call("cuStreamEndCapture", c.Stream, uintptr(unsafe.Pointer(&recording))))
	if err == nil && each != nil {
		err = c.eachKernel(recording, each)
	}
	if err == nil {
		err = c.lib.Call("cuGraphInstantiateWithFlags", uintptr(unsafe.Pointer(&graph)), recording, 0)
	}
	if recording != 0 {
		err = cmp.Or(err, c.lib.Call("cuGraphDestroy", recording))
	}
	return graph, err
}

// kernelNode is a CUDA_KERNEL_NODE_PARAMS_v2.
type kernelNode struct {
	function    Function
	grid, block [3]uint32
	sharedBytes uint32
	_           [2]uintptr
	kernel, _   uintptr
}

func widen(axes [3]uint32) [3]int { return [3]int{int(axes[0]), int(axes[1]), int(axes[2])} }

func (c *Context) eachKernel(recording uintptr, each func(Function, Shape) error) error {
	const kernelType = 0
	var count uintptr
	if err := c.lib.Call("cuGraphGetNodes", recording, 0, uintptr(unsafe.Pointer(&count))); err != nil || count == 0 {
		return err
	}
	nodes := make([]uintptr, count)
	if err := c.lib.Call("cuGraphGetNodes", recording, uintptr(unsafe.Pointer(&nodes[0])), uintptr(unsafe.Pointer(&count))); err != nil {
		return err
	}
	for _, node := range nodes {
		var kind int32
		if err := c.lib.Call("cuGraphNodeGetType", node, uintptr(unsafe.Pointer(&kind))); err != nil {
			return err
		}
		if kind != kernelType {
			continue
		}
		var k kernelNode
		err := c.lib.Call("cuGraphKernelNodeGetParams_v2", node, uintptr(unsafe.Pointer(&k)))
		if err == nil && k.function == 0 {
			err = c.lib.Call("cuKernelGetFunction", uintptr(unsafe.Pointer(&k.function)), k.kernel)
		}
		if err == nil {
			err = each(k.function, Shape{Grid: widen(k.grid), Block: widen(k.block), SharedBytes: int(k.sharedBytes)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Replay queues a graph.
func (c *Context) Replay(graph Graph) error {
	return c.lib.Call("cuGraphLaunch", uintptr(graph), c.Stream)
}

// DestroyGraph releases a graph.
func (c *Context) DestroyGraph(graph Graph) error {
	return c.lib.Call("cuGraphExecDestroy", uintptr(graph))
}
