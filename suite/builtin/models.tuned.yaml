# Written by "kfarm tune". Runs use these values on the chips named; commit this file.
tuned:
  - name: m256/product
    variant: tuned
    dtype: bf16
    backend: cuda
    chip: NVIDIA H200
    defines: {product_columns: 128, product_paired: 0, product_panels: 1, product_splits: 2, product_staged: 0, product_warpgroups: 2}
