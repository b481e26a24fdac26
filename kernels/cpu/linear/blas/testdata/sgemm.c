// Stands in for a vendor's BLAS. It honours every argument, so one in the wrong place gives a wrong answer.
static int known(char transpose) { return transpose == 'N' || transpose == 'T'; }

static float element(const float *matrix, char transpose, int stride, int row, int column) {
  return transpose == 'T' ? matrix[row * stride + column] : matrix[column * stride + row];
}

void sgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k, const float *alpha,
            const float *a, const int *lda, const float *b, const int *ldb, const float *beta, float *c, const int *ldc) {
  if (!known(*trans_a) || !known(*trans_b)) return;
  for (int i = 0; i < *m; i++) {
    for (int j = 0; j < *n; j++) {
      float sum = 0;
      for (int d = 0; d < *k; d++) sum += element(a, *trans_a, *lda, i, d) * element(b, *trans_b, *ldb, d, j);
      c[j * *ldc + i] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[j * *ldc + i]);
    }
  }
}
