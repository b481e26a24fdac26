package metaltest

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/objc"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// trial is a kernel of 64 threads, with 64 floats in and out.
type trial struct {
	helpers, body, entry string
	// outIndex is where the host binds out, if not where the kernel expects it.
	outIndex int
	groups   int
	// lenient is for what users write, and our own kernels may not.
	lenient bool
}

const trialSource = `#include <metal_stdlib>
using namespace metal;
%s
kernel void trial(device float *out [[buffer(0)]], const device float *in [[buffer(1)]], uint group [[threadgroup_position_in_grid]],
                  uint simd_group [[simdgroup_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]]) {
  const uint i = simd_group * 32 + lane;
  (void)i, (void)group, (void)in, (void)out;
  %s
}`

func (tr trial) run(t *testing.T) ([]float32, error) {
	standIn, options := NewStandIn(t), mtl.Options{Version: mtl.Version32}
	if !tr.lenient {
		standIn, options = standIn.Strict(), mtl.Options{Version: mtl.Version30}
	}
	device, err := mtl.Open(standIn.Path)
	require.NoError(t, err)
	defer device.Release()
	library, err := device.Compile(fmt.Sprintf(trialSource, tr.helpers, tr.body), options)
	if err != nil {
		return nil, err
	}
	defer library.Release()
	pipeline, err := library.Pipeline(cmp.Or(tr.entry, "trial"), nil)
	if err != nil {
		return nil, err
	}
	defer pipeline.Release()

	var in, out *mtl.Buffer
	for _, buffer := range []**mtl.Buffer{&in, &out} {
		*buffer, err = device.NewBuffer(4 * 64)
		require.NoError(t, err)
		defer (*buffer).Release()
	}
	for i := range 64 {
		tensor.As[float32](in.Bytes)[i] = float32(i)
	}
	commands, err := device.Submit(func(e *mtl.Encoder) {
		e.SetPipeline(pipeline)
		e.SetBuffer(tr.outIndex, out, 0)
		e.SetBuffer(1, in, 0)
		e.Dispatch([3]int{max(1, tr.groups), 1, 1}, [3]int{64, 1, 1})
	})
	require.NoError(t, err)
	_, err = commands.Wait()
	return append([]float32(nil), tensor.As[float32](out.Bytes)...), err
}

const (
	fillTile = "threadgroup float tile[64]; tile[i] = in[i];"
	barrier  = "threadgroup_barrier(mem_flags::mem_threadgroup);"
)

func TestRightKernelsRun(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want func(i int) int
	}{
		"threadgroup barrier": {fillTile + barrier + "out[i] = tile[63 - i];", func(i int) int { return 63 - i }},
		"SIMD-group barrier": {fillTile + "simdgroup_barrier(mem_flags::mem_threadgroup); out[i] = tile[i ^ 1];",
			func(i int) int { return i ^ 1 }},
		"device barrier": {"out[63 - i] = in[i]; threadgroup_barrier(mem_flags::mem_device); out[i] += 1.0f;",
			func(i int) int { return 64 - i }},
		"sum":              {"out[i] = simd_sum(in[i]);", func(i int) int { return 496 + i/32*1024 }},
		"max":              {"out[i] = simd_max(in[i]);", func(i int) int { return i | 31 }},
		"shuffle":          {"out[i] = simd_shuffle_xor(in[i], ushort(9));", func(i int) int { return i ^ 9 }},
		"exactly 32 KB":    {"threadgroup float tile[8192]; tile[8191 - i] = in[i]; out[i] = tile[8191 - i];", func(i int) int { return i }},
		"Metal's swizzles": {"out[i] = float4(0.0f, in[i], 0.0f, 0.0f).wzyx.b;", func(i int) int { return i }},
		// Row r of the tile is 8r to 8r+7, and the lanes' places are those that Apple's MLX computes.
		"tile times its transpose": {fillTile + barrier + `
			simdgroup_float8x8 a, b, c;
			c.thread_elements()[0] = c.thread_elements()[1] = 0.0f;
			simdgroup_load(a, tile);
			simdgroup_load(b, tile, 8, ulong2(0), true);
			simdgroup_multiply_accumulate(c, a, b, c);
			const uint row = (lane / 4 & 4) + lane / 2 % 4, column = (lane / 4 & 2) * 2 + lane % 2 * 2;
			out[row * 8 + column + simd_group] = c.thread_elements()[simd_group];`,
			func(i int) (sum int) {
				for k := range 8 {
					sum += (i/8*8 + k) * (i%8*8 + k)
				}
				return sum
			}},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := trial{body: c.body}.run(t)
			require.NoError(t, err)
			for i, got := range out {
				require.EqualValues(t, c.want(i), got, "element %d", i)
			}
		})
	}
}

type faults map[string]struct {
	trial trial
	want  string
}

func (f faults) requireCaught(t *testing.T) {
	for name, c := range f {
		t.Run(name, func(t *testing.T) {
			_, err := c.trial.run(t)
			require.ErrorContains(t, err, c.want)
		})
	}
}

func TestWrongBufferIndexIsCaught(t *testing.T) {
	faults{
		"in the host": {trial{body: "out[i] = in[i];", outIndex: 2}, "nothing is bound to out [[buffer(0)]]"},
		"used twice": {trial{entry: "k", helpers: "kernel void k(device float *a [[buffer(3)]], device float *b [[buffer(3)]]) { *a = *b; }"},
			"parameter b of k has the same attribute as a"},
		"past the last": {trial{entry: "k", helpers: "kernel void k(device float *a [[buffer(31)]]) { *a = 0.0f; }"}, "not a number from 0 to 30"},
		"left out":      {trial{entry: "k", helpers: "kernel void k(device float *a) { *a = 0.0f; }"}, "no attribute"},
	}.requireCaught(t)
}

func TestMissingBarrierIsCaught(t *testing.T) {
	faults{
		"read before the write": {trial{body: fillTile + "out[i] = tile[63 - i];"}, "of threadgroup tile before it is written"},
		// The order in which the stand-in runs threads gives the right answer in the next three.
		"read after the write": {trial{body: fillTile + "out[i] = tile[0];"}, "which thread 0 of threadgroup 0 wrote with no barrier between"},
		"write after the read": {trial{body: fillTile + barrier + "out[i] = tile[0]; if (i == 63) tile[0] = 1.0f;"}, "read with no barrier between"},
		"SIMD-group barrier across SIMD groups": {
			trial{body: fillTile + "simdgroup_barrier(mem_flags::mem_threadgroup); out[i] = tile[0];"}, "thread 32 of threadgroup 0 reads byte 0"},
		"between threadgroups": {trial{body: "out[i] = in[i];", groups: 2}, "thread 0 of threadgroup 1 writes byte 0 of out"},
		"skipped by some threads": {trial{body: "if (simd_group == 0) " + barrier},
			"divergent threadgroup barrier, or arguments that differ: thread 0 waits at line 8 and thread 32 has ended"},
		"SIMD-group function skipped by some lanes": {trial{body: "if (lane < 8) out[i] = simd_sum(in[i]);"}, "divergent barrier or SIMD-group function"},
	}.requireCaught(t)
}

func TestWrongBarrierFlagsAreCaught(t *testing.T) {
	const afterBarrier = "out[i] = tile[63 - i];"
	faults{
		"none":                          {trial{body: fillTile + "threadgroup_barrier(mem_flags::mem_none);" + afterBarrier}, "no barrier between"},
		"device":                        {trial{body: fillTile + "threadgroup_barrier(mem_flags::mem_device);" + afterBarrier}, "no barrier between"},
		"threadgroup for device memory": {trial{body: "out[63 - i] = in[i];" + barrier + "out[i] += 1.0f;"}, "no barrier between"},
		"an integer":                    {trial{body: "threadgroup_barrier(2);"}, "no matching function"},
	}.requireCaught(t)
}

func TestOverrunIsCaught(t *testing.T) {
	faults{
		"write past a buffer":  {trial{body: "out[i + 1] = in[i];"}, "thread 63 of threadgroup 0 overruns out [[buffer(0)]]: it writes at byte 256 of 256"},
		"read that is unused":  {trial{body: "const float x = in[i + 1]; (void)x;"}, "overruns in [[buffer(1)]]: it reads at byte 256 of 256"},
		"read before a buffer": {trial{body: "out[i] = *(in + i - 1);"}, "it reads at byte -4 of 256"},
		"copy of a struct": {trial{helpers: "struct Pair { float a, b; };", body: "const Pair p = *(const device Pair *)(in + i); out[i] = p.a;"},
			"it reads at byte 252 of 256"},
		"threadgroup memory": {trial{body: "threadgroup float a[64], b[64]; b[i] = 0.0f; *(a + i + 1) = 0.0f;"}, "overruns threadgroup a"},
		"matrix load":        {trial{body: fillTile + barrier + "simdgroup_float8x8 m; simdgroup_load(m, tile + 1);"}, "overruns threadgroup tile"},
		"thread's own array": {trial{body: "float own[8]; own[i] = in[i]; out[i] = own[i];"}, "thread 8 of threadgroup 0 overruns an array"},
		"misaligned vector":  {trial{body: "out[i] = (*(const device float4 *)(in + 1)).x;"}, "reads 4 bytes that are not aligned to 16"},
		"write to an input":  {trial{body: "*(device float *)(in + i) = 0.0f;"}, "writes to in [[buffer(1)]], which is read-only"},
	}.requireCaught(t)
}

func TestVariableThatIsNeverSetReadsAsNaN(t *testing.T) {
	out, err := trial{body: "float own[2]; own[lane % 2] = 1.0f; out[i] = own[0];"}.run(t)
	require.NoError(t, err)
	require.Equal(t, "[1 NaN]", fmt.Sprint(out[:2]))
}

func TestWrongAddressSpaceIsCaught(t *testing.T) {
	testenv.Slow(t)
	faults{
		"assigned":                {trial{body: fillTile + "device float *p = tile; *p = 0.0f;"}, "cannot initialize a variable of type '__global float"},
		"passed":                  {trial{helpers: "float first(const threadgroup float *p) { return *p; }", body: "out[i] = first(in);"}, "no matching function"},
		"cast":                    {trial{body: "*(threadgroup float *)out = 0.0f;"}, "converts between mismatching address spaces"},
		"left out of a variable":  {trial{body: "const float *p = in; out[i] = *p;"}, "trial has a pointer or reference with no address space"},
		"left out of a reference": {trial{helpers: "void clear(float &x) { x = 0.0f; }"}, "clear has a pointer or reference with no address space"},
		"left out of a global":    {trial{helpers: "const float one = 1.0f;", body: "out[i] = one;"}, "must reside in constant address space"},
	}.requireCaught(t)
}

func TestTooMuchThreadgroupMemoryIsCaught(t *testing.T) {
	_, err := trial{body: "threadgroup float a[8000]; threadgroup half b[392]; a[i] = 0.0f; b[i] = 0.0h;"}.run(t)
	require.ErrorContains(t, err, "32784 bytes of threadgroup memory is past the limit of 32768")
}

func TestWhatOnlyOpenCLIsSureToAcceptIsRefused(t *testing.T) {
	testenv.Slow(t)
	faults{
		"long long":         {trial{body: "unsigned long long n = i; out[i] = float(n);"}, "trial has long long"},
		"long long literal": {trial{body: "out[i] = float(i + 1LL);"}, "trial has long long"},
		"double":            {trial{body: "double x = in[i];"}, "poisoned identifier"},
		"recursion":         {trial{helpers: "uint f(uint n) { return n == 0 ? 1 : n * f(n - 1); }"}, "has recursion"},
		"mutual recursion":  {trial{helpers: "uint g(uint n); uint f(uint n) { return g(n); } uint g(uint n) { return n == 0 ? 0 : f(n - 1); }"}, "has recursion"},
		"if constexpr":      {trial{body: "if constexpr (true) out[i] = 0.0f;"}, "constexpr if is incompatible with C++ standards before C++17"},
		"OpenCL literal":    {trial{body: "out[i] = ((float2)(in[0], in[1])).x;"}, "left operand of comma operator"},
		"OpenCL swizzle":    {trial{body: "out[i] = float4(in[i]).s0;"}, "no member named 's0'"},
		"OpenCL halves":     {trial{body: "out[i] = float4(in[i]).lo.x;"}, "no member named 'lo'"},
		"OpenCL keyword":    {trial{body: "global float *p = out;"}, "poisoned identifier"},
		"lambda":            {trial{body: "out[i] = [] { return 1.0f; }();"}, "trial has a lambda"},
		"derived class":     {trial{helpers: "struct A { float x; }; struct B : A {};"}, "B has a derived class"},
		"member function":   {trial{helpers: "struct A { float get() thread { return 1.0f; } };"}, "A has a member function"},
		"Metal's keyword":   {trial{body: "float fragment = 0.0f;"}, "poisoned identifier"},
		"Metal's name":      {trial{helpers: "constant float bias = 1.0f;", body: "out[i] = bias;"}, "reference to 'bias' is ambiguous"},
		"mixed types":       {trial{body: "out[i] = float(max(i, 1));"}, "call to 'max' is ambiguous"},
	}.requireCaught(t)
}

func TestLeaksAndMisusesAreSeen(t *testing.T) {
	standIn := NewStandIn(t)
	device, err := mtl.Open(standIn.Path)
	require.NoError(t, err)
	buffer, err := device.NewBuffer(16)
	require.NoError(t, err)
	device.Release()
	require.Equal(t, 1, standIn.Get("live-objects"), "the buffer has leaked")
	buffer.Release()
	require.Empty(t, standIn.TakeMisuses())

	runtime, err := objc.Load(standIn.Path)
	require.NoError(t, err)
	options := runtime.Send(runtime.Class("MTLCompileOptions"), "new")
	runtime.Send(options, "setFastMath:", 0)
	runtime.Release(options)
	runtime.Release(options)
	runtime.Release(runtime.String("outside any pool"))
	require.Equal(t, "MTLCompileOptions does not recognise setFastMath:\n"+
		"release was sent to a released MTLCompileOptions\n"+
		"a NSString was autoreleased with no pool\n", standIn.TakeMisuses())
}
