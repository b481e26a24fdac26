# Written by "kfarm tune". Runs use these values on the chips named; commit this file.
tuned:
  - name: o-proj
    variant: tuned
    dtype: f32
    backend: cuda
    chip: NVIDIA H200
    defines: {project_blocks: 1, project_tiles: 2}
