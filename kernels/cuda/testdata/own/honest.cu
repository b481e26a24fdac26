// Kernels that use each feature of the loader. They centre the rows of x: y = x - mean(x).
#include <cooperative_groups.h>

namespace rows {

template <class T> __global__ void mean(const T* __restrict__ x, float* means, int cols) {
    float sum = 0;
    for (int i = threadIdx.x; i < cols; i += 32) sum += (float)x[(size_t)blockIdx.x * cols + i];
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    means[blockIdx.x] = sum / cols;
}

template <class T> __global__ void subtract(const T* x, const float* means, T* y, size_t cols) {
    size_t column = blockIdx.x * blockDim.x + threadIdx.x, at = blockIdx.y * cols + column;
    if (column < cols) y[at] = (float)x[at] - means[blockIdx.y];
}

}  // namespace rows

// A row stays in dynamic shared memory. The blocks of a cluster each take a part of it.
template <class T, int PARTS> __global__ void resident(const T* x, T* y, int cols) {
    extern __shared__ float row[];
    __shared__ float sum;
    int length = cols / PARTS;
    x += (size_t)blockIdx.x * length, y += (size_t)blockIdx.x * length;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    float own = 0;
    for (int i = threadIdx.x; i < length; i += blockDim.x) own += row[i] = x[i];
    atomicAdd(&sum, own);
    __syncthreads();
    float total = sum;
#if __CUDA_ARCH__ >= 900
    if constexpr (PARTS > 1) {
        auto cluster = cooperative_groups::this_cluster();
        cluster.sync();
        total = 0;
        for (int part = 0; part < PARTS; part++) total += *cluster.map_shared_rank(&sum, part);
        cluster.sync();
    }
#endif
    for (int i = threadIdx.x; i < length; i += blockDim.x) y[i] = row[i] - total / cols;
}

__global__ void axpy(const float* x, float* y, float factor, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += factor * x[i];
}
