// Stands in for a vendor's BLAS. It honours every argument, so one in the wrong place gives a wrong answer.
enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111, TRANSPOSE = 112 };

static int known(int transpose) { return transpose == NO_TRANSPOSE || transpose == TRANSPOSE; }

static float element(const float *matrix, int transpose, int stride, int row, int column) {
  return transpose == TRANSPOSE ? matrix[column * stride + row] : matrix[row * stride + column];
}

void cblas_sgemm(int order, int trans_a, int trans_b, int m, int n, int k, float alpha, const float *a, int lda,
                 const float *b, int ldb, float beta, float *c, int ldc) {
  if (order != ROW_MAJOR || !known(trans_a) || !known(trans_b)) return;
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int d = 0; d < k; d++) sum += element(a, trans_a, lda, i, d) * element(b, trans_b, ldb, d, j);
      c[i * ldc + j] = alpha * sum + (beta == 0 ? 0 : beta * c[i * ldc + j]);
    }
  }
}
