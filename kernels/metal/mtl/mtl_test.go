package mtl_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

var options = mtl.Options{Version: mtl.Version30}

func openDevice(t *testing.T) *mtl.Device {
	library := metaltest.Library(t)
	device, err := mtl.Open(library)
	if err != nil && library == "" {
		testenv.Missing(t, err.Error())
	}
	require.NoError(t, err)
	t.Cleanup(device.Release)
	return device
}

func TestDeviceDescribesItself(t *testing.T) {
	device := openDevice(t)
	require.NotEmpty(t, device.Name())
	require.Greater(t, device.WorkingSet(), 1<<28)
	require.Greater(t, device.LargestBuffer(), 1<<27)
	require.True(t, device.Supports(mtl.FamilyApple1))
	require.False(t, device.Supports(mtl.FamilyApple1+99))
}

func TestKernelWritesToWrappedMemory(t *testing.T) {
	device := openDevice(t)
	library, err := device.Compile(`#include <metal_stdlib>
using namespace metal;
kernel void scale(constant uint &factor [[buffer(0)]], device uint *out [[buffer(1)]], const device uint *in [[buffer(2)]],
                  uint group [[threadgroup_position_in_grid]], uint lane [[thread_index_in_simdgroup]]) {
  if (lane == 0) out[group] = in[group] * factor;
}`, options)
	require.NoError(t, err)
	pipeline, err := library.Pipeline("scale", nil)
	library.Release()
	require.NoError(t, err)
	defer pipeline.Release()

	in, err := device.NewBuffer(12)
	require.NoError(t, err)
	defer in.Release()
	copy(tensor.As[uint32](in.Bytes), []uint32{1, 2, 3})
	pages, err := unix.Mmap(-1, 0, unix.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(pages)) }()
	out, err := device.Wrap(pages)
	require.NoError(t, err)
	defer out.Release()

	commands, err := device.Submit(func(e *mtl.Encoder) {
		for i, factor := range []uint32{7, 100} {
			e.Restart()
			e.SetPipeline(pipeline)
			e.SetBytes(0, binary.LittleEndian.AppendUint32(nil, factor))
			e.SetBuffer(1, out, 16*i)
			e.SetBuffer(2, in, 0)
			e.Dispatch([3]int{3, 1, 1}, [3]int{pipeline.SIMDWidth, 1, 1})
		}
	})
	require.NoError(t, err)
	span, err := commands.Wait()
	require.NoError(t, err)
	require.Equal(t, []uint32{7, 14, 21, 0, 100, 200, 300, 0}, tensor.As[uint32](pages)[:8])
	if device.Name() != "Apple Paravirtual device" {
		require.Positive(t, span.Start)
		require.Greater(t, span.End, span.Start)
	}
}

func TestCompileErrorHasTheCompilersMessage(t *testing.T) {
	_, err := openDevice(t).Compile("#include <metal_stdlib>\n#line 7 \"broken.metal\"\nkernel void k() { nonesuch(); }", options)
	require.ErrorContains(t, err, "broken.metal:7:19: error: use of undeclared identifier 'nonesuch'")
	var failure *mtl.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, "MTLLibraryErrorDomain", failure.Domain)
	require.False(t, failure.Passing())
}

func TestMissingKernelIsNamed(t *testing.T) {
	library, err := openDevice(t).Compile("#include <metal_stdlib>\nkernel void k(device float *x [[buffer(0)]]) { *x = 1.0f; }", options)
	require.NoError(t, err)
	defer library.Release()
	_, err = library.Pipeline("other", nil)
	require.EqualError(t, err, "the library has no kernel named other")
}
