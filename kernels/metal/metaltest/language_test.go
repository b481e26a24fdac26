package metaltest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each claim must hold in all 64 threads. They share one kernel, since compiling is what takes the time.
func requireClaims(t *testing.T, helpers, setup string, claims ...string) {
	var body strings.Builder
	for n, claim := range claims {
		fmt.Fprintf(&body, "if (!(%s)) out[i] = %d;\n", claim, n)
	}
	out, err := trial{lenient: true, helpers: helpers, body: "out[i] = -1;\n" + setup + "\n" + body.String()}.run(t)
	require.NoError(t, err)
	for i, failed := range out {
		if failed >= 0 {
			t.Fatalf("in thread %d, this does not hold: %s", i, claims[int(failed)])
		}
	}
}

func TestVectorsAndMatrices(t *testing.T) {
	requireClaims(t, "", `float4 v = float4(float2(1, 2), 3, in[4]), w = v;
		w.zx = v.xy; w.ga += 10; w[0] *= 2;
		const float2x2 m = float2x2(float2(1, 2), float2(3, 4));`,
		"all(w == float4(4, 12, 1, 14))", "all(v.wzy == float3(4, 3, 2))", "all(int4(v * 0.5f) == int4(0, 1, 1, 2))",
		"all(select(v, -v, v > 2) == float4(1, 2, -3, -4))", "dot(half4(v), half4(1)) == 10", "all(clamp(v, 2.0f, 3.0f) == float4(2, 2, 3, 3))",
		"as_type<uint>(uchar4(1, 2, 0, 0) << 1) == 0x402", "sizeof(float3) == 16 && sizeof(packed_float3) == 12 && alignof(packed_half4) == 2",
		"all(((const device packed_float3 *)in)[1] + 1 == float3(4, 5, 6))", "all(m * float2(1, 1) == float2(4, 6))", "transpose(m * m)[0][1] == 15",
		"half2x2(m * 2)[1].y == 8", "length(v.zw) == 5")
}

func TestScalarsAndTheLibrary(t *testing.T) {
	requireClaims(t, "", "const float global = in[3], local = 257;",
		"float(bfloat(local)) == 256 && float(bfloat(local + 2)) == 260", "as_type<ushort>(1.5bf * bfloat(global)) == 0x4090",
		"float(static_cast<bfloat>(half(global))) == 3", "half(in[1] + 2048) == 2048.0h", "fast::exp2(global) == 8 && precise::rsqrt(in[4]) == 0.5f",
		"popcount(255u) == 8 && clz(ushort(1)) == 15 && extract_bits(0xabcu, 4, 4) == 0xb", "isnan(NAN) && !isfinite(-INFINITY) && sign(-global) == -1",
		"numeric_limits<short>::min() == -32768 && numeric_limits<half>::max() == 65504", "(is_same_v<conditional_t<is_signed_v<char>, int, uint>, int>)")
}

func TestClassesTemplatesAndAddressSpaces(t *testing.T) {
	requireClaims(t, `constexpr constant float table[] = {5, 6, 7};
		struct Base { static constant constexpr int size = 2; };
		struct Cell : Base {
			float value;
			int where() const thread { return 0; }
			int where() const device { return 1; }
			int where() const threadgroup { return 2; }
			int where() const constant { return 3; }
		};
		int space(const device float *) { return 1; }
		int space(constant float *) { return 3; }
		template <typename T> void put(thread T *to, T value) { *to = value; }
		template <typename T> void twice(thread T &x) { x *= 2; }
		template <void (*change)(thread float &)> float apply(float x) { change(x); return x; }`,
		"threadgroup Cell cells[2][32], one; Cell own = *(const device Cell *)(in + i); cells[simd_group][lane] = own; float x; put(&x, 4.0f);",
		"own.where() == 0 && ((const device Cell *)in)->where() == 1 && one.where() == 2", "cells[simd_group][lane].value == i", "Cell::size == 2",
		"space(in) == 1 && space(table) == 3", "table[i % 3] == 5 + i % 3", "apply<twice>(x) == 8")
}

func TestSIMDGroupFunctions(t *testing.T) {
	requireClaims(t, "", `uint some = 0;
		if (lane % 4 == 1) some = simd_sum(lane);
		threadgroup half tile[2][64];
		simdgroup_half8x8 product;
		simdgroup_multiply(product, simdgroup_half8x8(2), make_filled_simdgroup_matrix<half, 8>(3));
		simdgroup_store(product, tile[simd_group]);`,
		"some == (lane % 4 == 1 ? 120 : 0)", "simd_prefix_exclusive_sum(1) == lane", "simd_shuffle_down(lane, 2) == (lane < 30 ? lane + 2 : lane)",
		"all(simd_broadcast(uint2(i, lane), 3) == uint2(simd_group * 32 + 3, 3))", "simd_shuffle_and_fill_up(lane, 100 + lane, 1) == (lane ? lane - 1 : 131)",
		"quad_sum(lane) == lane / 4 * 16 + 6", "simd_min(half(lane + 1)) == 1", "simd_any(lane == 7) != simd_all(lane == 7)",
		"ulong(simd_ballot(lane < 3)) == 7", "tile[simd_group][63 - lane] == 6")
}

func TestAtomics(t *testing.T) {
	requireClaims(t, "", `threadgroup atomic_uint count; threadgroup atomic<float> total;
		if (i == 0) atomic_store_explicit(&count, 0, memory_order_relaxed), atomic_store_explicit(&total, 0, memory_order_relaxed);`+barrier+`
		atomic_fetch_max_explicit(&count, i, memory_order_relaxed);
		atomic_fetch_add_explicit(&total, in[i], memory_order_relaxed);`+barrier+"uint expected = 1;",
		"atomic_load_explicit(&total, memory_order_relaxed) == 2016",
		"!atomic_compare_exchange_weak_explicit(&count, &expected, 0, memory_order_relaxed, memory_order_relaxed)", "expected == 63")
}

func TestThreadsThatHaveEndedAreNotWaitedFor(t *testing.T) {
	out, err := trial{lenient: true, body: "if (i % 2 == 0) return;" + barrier + "out[i] = simd_sum(1.0f);"}.run(t)
	require.NoError(t, err)
	require.Equal(t, []float32{0, 16}, out[62:])
}

func TestFaultsInUsersKernelsAreStillCaught(t *testing.T) {
	faults{
		"missing barrier":           {trial{lenient: true, body: fillTile + "out[i] = tile[0];"}, "no barrier between"},
		"overrun through a method":  {trial{lenient: true, body: "out[i] = ((const device float4 *)in)[i][1];"}, "overruns in"},
		"overrun by an atomic":      {trial{lenient: true, body: "atomic_fetch_add_explicit((device atomic_int *)out + 64, 1, memory_order_relaxed);"}, "overruns out"},
		"wrong address space":       {trial{lenient: true, body: "threadgroup float *p = out;"}, "cannot initialize"},
		"a component that it lacks": {trial{lenient: true, body: "out[i] = float2(1).xz.x;"}, "the vector has no such component"},
	}.requireCaught(t)
}
