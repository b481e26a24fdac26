// c[m, n] = a[m, k] · b[n, k]ᵀ, one thread an element.
#include "element.cuh"

KERNEL matmul(const Element* a, const Element* b, Element* c, int m, int n, int k) {
    i64 index = blockIdx.x * (i64)blockDim.x + threadIdx.x;
    if (index >= (i64)m * n) return;
    a += index / n * k, b += index % n * k;
    float sum = 0;
    for (int i = 0; i < k; i++) sum += widen(a[i]) * widen(b[i]);
    store(c + index, sum);
}
