// It does its work 200 times over, and EXTRA percent more.
__global__ void gelu(const float *x, float *y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
    for (int pass = 0; pass < 200 + 2 * EXTRA; pass++) {
        const float value = ((const volatile float *)x)[i];
        ((volatile float *)y)[i] = value / (1 + expf(-1.702f * value));
    }
}
