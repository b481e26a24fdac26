// The variant "plain-c": what the machine's compiler makes of a plain loop, on one thread.
// C[m, n] = A[m, k]·B[n, k]ᵀ.
void matmul(const float *a, const float *b, float *c, long m, long n, long k) {
    for (long row = 0; row < m; row++)
        for (long column = 0; column < n; column++) {
            float sum = 0;
#pragma omp simd reduction(+ : sum)
            for (long i = 0; i < k; i++) sum += a[row * k + i] * b[column * k + i];
            c[row * n + column] = sum;
        }
}
