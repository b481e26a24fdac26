// Package isa names the CPU's code paths and says which of them this machine can run.
package isa

import (
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"
)

// Path is a set of instructions that kernels are written for.
type Path string

// The code paths. Portable is plain Go.
const (
	AVX512   Path = "avx512"
	AVX2     Path = "avx2"
	NEON     Path = "neon"
	Portable Path = "portable"
)

// Option is the setting that forces a path.
const Option = "cpu.path"

// all is in order of preference.
var all = []Path{AVX512, AVX2, NEON, Portable}

// Available lists the paths that this CPU can run, the default first.
func Available() []Path {
	return slices.DeleteFunc(slices.Clone(all), func(p Path) bool { return !p.available() })
}

func (p Path) available() bool {
	switch x := cpu.X86; p {
	case AVX512:
		return AVX2.available() && x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL
	case AVX2:
		// Every CPU with these two has F16C as well.
		return runtime.GOARCH == "amd64" && x.HasAVX2 && x.HasFMA
	case NEON:
		return runtime.GOARCH == "arm64"
	default:
		return true
	}
}

// Choose returns the named path, or the default for an empty name.
func Choose(name string) (Path, error) {
	switch p := Path(name); {
	case name == "":
		return Available()[0], nil
	case !slices.Contains(all, p):
		return "", fmt.Errorf("%s must be one of %v, not %q", Option, all, name)
	case !p.available():
		return "", fmt.Errorf("%s is %s, which this CPU lacks; it has %v", Option, p, Available())
	default:
		return p, nil
	}
}

// Lanes is the number of f32 in one of the path's vectors.
func (p Path) Lanes() int {
	return map[Path]int{AVX512: 16, AVX2: 8, NEON: 4, Portable: 1}[p]
}

// The bounds lie beyond any core on sale, so only a broken timer or skipped work passes them.
const (
	boundHertz         = 7e9
	boundBytesPerCycle = 256
	boundFMAUnits      = 4
	// Narrow vectors come with more units, and with integer dot products.
	boundLeastLanes = 8
)

// MaxFLOPS is a rate that one thread on this path cannot reach.
func (p Path) MaxFLOPS() float64 {
	return boundHertz * boundFMAUnits * 2 * float64(max(p.Lanes(), boundLeastLanes))
}

// MaxBytesPerSecond is a rate that one thread cannot reach, even from its first-level cache.
const MaxBytesPerSecond = boundHertz * boundBytesPerCycle
