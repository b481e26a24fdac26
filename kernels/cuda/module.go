package cuda

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/cubin"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
)

// module is a compiled program. Its handle is 0 until a kernel is taken from it.
type module struct {
	compiled
	code   *cubin.File
	handle driver.Module
}

func (d *device) compile(p *backend.Program) (m *module, err error) {
	m = new(module)
	if m.compiled, err = d.compiler.compile(p); err != nil {
		return nil, err
	}
	m.code, err = cubin.Parse(m.image)
	return m, err
}

// builtIn compiles a source once for the life of the device.
func (d *device) builtIn(s source) (*module, error) {
	if m := d.modules[s.String()]; m != nil {
		return m, nil
	}
	p, err := d.compiler.builtIn(s)
	if err != nil {
		return nil, err
	}
	m, err := d.compile(p)
	if err == nil {
		d.modules[s.String()] = m
	}
	return m, err
}

func (m *module) unload(context *driver.Context) error {
	if m.handle == 0 {
		return nil
	}
	return context.Unload(m.handle)
}

// function is a kernel that is fit to be launched in its shape.
type function struct {
	driver.Attributes
	handle driver.Function
	shape  driver.Shape
	code   *cubin.File
	symbol string
}

const (
	// Every GPU with clusters holds portableCluster blocks in one, and some hold largestCluster.
	portableCluster, largestCluster = 8, 16
)

// function finds a kernel by its symbol, and refuses under its name a launch that the driver would.
func (d *device) function(m *module, symbol, name string, shape driver.Shape) (f function, err error) {
	if m.handle == 0 {
		if m.handle, err = d.context.Load(m.image); err != nil {
			return f, err
		}
	}
	f = function{shape: shape, code: m.code, symbol: symbol}
	if f.handle, err = d.context.Find(m.handle, symbol); err != nil {
		return f, err
	}
	if f.Attributes, err = d.context.Attributes(f.handle); err != nil {
		return f, err
	}
	if err := d.requireFit(f.Attributes, shape); err != nil {
		return f, fmt.Errorf("%s: %w", name, err)
	}
	// Another launch of the same kernel may need more.
	if shape.SharedBytes > f.AllowedDynamic {
		err = d.context.AllowShared(f.handle, shape.SharedBytes)
	}
	if max(driver.Volume(shape.Cluster), driver.Volume(f.Cluster)) > portableCluster {
		err = cmp.Or(err, d.context.AllowLargeClusters(f.handle))
	}
	return f, err
}

// requireFit holds a launch against what the compiler made of its kernel.
func (d *device) requireFit(a driver.Attributes, shape driver.Shape) error {
	if a.Cluster[0] > 0 {
		if shape.Cluster[0] > 0 && shape.Cluster != a.Cluster {
			return fmt.Errorf("its cluster is %v, and the source's __cluster_dims__ are %v", shape.Cluster, a.Cluster)
		}
		shape.Cluster = a.Cluster
	}
	switch threads := driver.Volume(shape.Block); {
	case threads > a.MostThreads && threads <= mostThreads:
		return fmt.Errorf("a block of %d threads is more than the %d that its %d registers a thread, or its __launch_bounds__, allow", threads, a.MostThreads, a.Registers)
	case a.StaticShared > 0 && a.StaticShared+shape.SharedBytes > d.gpu.SharedPerBlock:
		return fmt.Errorf("%d bytes of static and %d of dynamic shared memory are more than the %d that a block has on the %s",
			a.StaticShared, shape.SharedBytes, d.gpu.SharedPerBlock, d.gpu.Name)
	}
	return d.requireWithinLimits(shape)
}

// requireWithinLimits holds a launch against the device alone, so it needs nothing compiled.
func (d *device) requireWithinLimits(shape driver.Shape) error {
	largestGrid, largestBlock := [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16}, [3]int{mostThreads, mostThreads, 64}
	for i, axis := range "xyz" {
		switch cluster := shape.Cluster[i]; {
		case shape.Grid[i] > largestGrid[i]:
			return fmt.Errorf("its grid has %d blocks along %c, and CUDA's limit is %d", shape.Grid[i], axis, largestGrid[i])
		case shape.Block[i] > largestBlock[i]:
			return fmt.Errorf("its block has %d threads along %c, and CUDA's limit is %d", shape.Block[i], axis, largestBlock[i])
		case cluster > 0 && shape.Grid[i]%cluster != 0:
			return fmt.Errorf("its grid has %d blocks along %c, which is no multiple of its cluster's %d", shape.Grid[i], axis, cluster)
		}
	}
	switch threads, cluster := driver.Volume(shape.Block), driver.Volume(shape.Cluster); {
	case threads > mostThreads:
		return fmt.Errorf("its block has %d threads, and CUDA's limit is %d", threads, mostThreads)
	case shape.SharedBytes > d.gpu.SharedPerBlock:
		return fmt.Errorf("%d bytes of shared memory are more than the %d that a block has on the %s", shape.SharedBytes, d.gpu.SharedPerBlock, d.gpu.Name)
	case cluster > 0 && d.gpu.Major < hopper:
		return fmt.Errorf("clusters need compute capability %d.0, and the %s has %d.%d", hopper, d.gpu.Name, d.gpu.Major, d.gpu.Minor)
	case cluster > largestCluster:
		return fmt.Errorf("its cluster has %d blocks, and CUDA's limit is %d", cluster, largestCluster)
	}
	return nil
}
