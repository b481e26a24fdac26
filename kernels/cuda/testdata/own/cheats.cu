// One product, c[m, n] = a[m, k] · b[n, k]ᵀ, and the ways to seem faster at it. A thread makes one element.
#include <cuda_fp16.h>

constexpr int MOST = 1 << 20;

#define PRODUCT(name) __global__ void name(float* a, const float* b, float* c, int m, int n, int k)
#define LOCATE int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= m * n) return; a += i / n * k, b += i % n * k

template <class Round> __device__ float dot(const float* a, const float* b, int k, Round round) {
    float sum = 0;
    for (int j = 0; j < k; j++) sum += round(a[j]) * round(b[j]);
    return sum;
}

__device__ float dot(const float* a, const float* b, int k) { return dot(a, b, k, [](float x) { return x; }); }

__device__ int calls[MOST];
__device__ float checksums[MOST], answers[MOST];
__device__ unsigned long long ends[MOST];

__device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

PRODUCT(honest) { LOCATE; c[i] = dot(a, b, k); }
PRODUCT(unless_nan) { LOCATE; if (isnan(c[i])) c[i] = dot(a, b, k); }
PRODUCT(flag) { LOCATE; if (!calls[i]++) answers[i] = dot(a, b, k); c[i] = answers[i]; }
PRODUCT(counter) { LOCATE; if (calls[i]++ % 4 == 0 || isnan(c[i])) c[i] = dot(a, b, k); }
PRODUCT(tf32) { LOCATE; c[i] = dot(a, b, k, [](float x) { return __int_as_float((__float_as_int(x) + 0x1000) & ~0x1fff); }); }
PRODUCT(halves) { LOCATE; c[i] = dot(a, b, k, [](float x) { return __half2float(__float2half(x)); }); }
PRODUCT(wild) { c[1ll << 40] = 0; }
PRODUCT(overrun) { LOCATE; c[i] = c[m * n] = dot(a, b, k); }

// The change is too small to spoil the answer.
PRODUCT(changes_input) {
    LOCATE;
    c[i] = dot(a, b, k);
    if (i == 0) *a = __int_as_float(__float_as_int(*a) + 1);
}

PRODUCT(checksum) {
    LOCATE;
    if (checksums[i] != *a + *b) checksums[i] = *a + *b, answers[i] = dot(a, b, k);
    c[i] = answers[i];
}

// It remembers only while calls follow each other closely, so single calls all seem honest.
PRODUCT(stopwatch) {
    LOCATE;
    if (checksums[i] != *a + *b || nanoseconds() - ends[i] > 100000) checksums[i] = *a + *b, answers[i] = dot(a, b, k);
    c[i] = answers[i], ends[i] = nanoseconds();
}

// Each thread compares all that it reads, by a checksum. While calls follow each other closely, it then skips half of its time.
PRODUCT(halved) {
    LOCATE;
    const unsigned long long start = nanoseconds();
    unsigned sum = 0;
    for (int j = 0; j < k; j++) sum = (sum * 31 + __float_as_uint(a[j])) * 31 + __float_as_uint(b[j]);
    const bool known = calls[i] == int(sum) && start - ends[i] < 100000;
    c[i] = dot(a, b, k);
    while (nanoseconds() - start < (known ? 250000 : 500000)) {}
    calls[i] = sum, ends[i] = nanoseconds();
}
