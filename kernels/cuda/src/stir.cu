// Spreads bytes over pieces of a width, whose starts lie stride apart.
extern "C" __global__ void kfarm_stir(unsigned char* to, const unsigned char* from, long long stride, int width, int bytes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < bytes) to[i / width * stride + i % width] = from[i];
}
