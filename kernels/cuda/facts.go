package cuda

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/cubin"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
)

// facts gathers what the compiler and the driver tell of an iteration's launches.
type facts struct {
	values job.Facts
	// digests has one for each distinct kernel, in the order of their first launches.
	digests [][sha256.Size]byte
	shapes  []driver.Shape
}

// keep combines a value with the one so far.
func (f *facts) keep(name string, value float64, combine func(a, b float64) float64) {
	if f.values == nil {
		f.values = job.Facts{}
	}
	if before, ok := f.values[name]; ok {
		value = combine(before, value)
	}
	f.values[name] = value
}

func (f *facts) addLaunch(d *device, function driver.Function, shape driver.Shape) error {
	a, err := d.context.Attributes(function)
	if err != nil {
		return err
	}
	blocks, err := d.context.ResidentBlocks(function, shape)
	f.shapes = append(f.shapes, shape)
	resident := blocks * round.Up(driver.Volume(shape.Block), warp)
	f.keep(job.FactRegisters, float64(a.Registers), math.Max)
	f.keep(job.FactSpillBytes, float64(a.LocalBytes), math.Max)
	f.keep(job.FactSharedBytes, float64(a.StaticShared+shape.SharedBytes), math.Max)
	f.keep(job.FactDynamicSharedBytes, float64(shape.SharedBytes), math.Max)
	f.keep(job.FactLargestThreadgroup, float64(a.MostThreads), math.Min)
	f.keep(job.FactOccupancy, float64(resident)/float64(d.gpu.ThreadsPerMultiprocessor), math.Min)
	return err
}

func (f *facts) addCode(code *cubin.File, symbol string) {
	if size, digest := code.Code(symbol); !slices.Contains(f.digests, digest) {
		f.digests = append(f.digests, digest)
		f.keep(job.FactCodeBytes, float64(size), func(a, b float64) float64 { return a + b })
	}
}

// digest covers the code and its launches. It is empty where the code is a library's.
func (f *facts) digest() string {
	if f.digests == nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Append(nil, f.digests, f.shapes))
	return fmt.Sprintf("%x", sum[:16])
}
