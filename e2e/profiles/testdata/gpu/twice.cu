// Each thread holds 64 values at once, since x and y may overlap.
#ifdef SPILL
// Eight such blocks leave a thread 32 registers.
#define BOUNDS __launch_bounds__(256, 8)
#else
#define BOUNDS
#endif

__device__ int place(int i, int n) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef STRIDED
    return thread * 64 + i;
#else
    return i * (n / 64) + thread;
#endif
}

extern "C" __global__ void BOUNDS twice(const float *x, float *y, int n) {
    float held[64];
#pragma unroll
    for (int i = 0; i < 64; i++) held[i] = x[place(i, n)];
#pragma unroll
    for (int i = 0; i < 64; i++) y[place(i, n)] = 2 * held[i];
}
