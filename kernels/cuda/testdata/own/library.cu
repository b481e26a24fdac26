// The same through CUB and standard headers, which take nvcc.
#include <cstdint>
#include <cub/block/block_reduce.cuh>

template <class T> __global__ void centre(const T* x, T* y, int64_t cols) {
    __shared__ float mean;
    x += blockIdx.x * cols, y += blockIdx.x * cols;
    float sum = 0;
    for (int i = threadIdx.x; i < cols; i += 256) sum += (float)x[i];
    sum = cub::BlockReduce<float, 256>().Sum(sum);
    if (threadIdx.x == 0) mean = sum / cols;
    __syncthreads();
    for (int i = threadIdx.x; i < cols; i += 256) y[i] = (float)x[i] - mean;
}
