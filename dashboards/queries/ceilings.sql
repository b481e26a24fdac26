SELECT machine, backend, f32_tflops, f16_tflops, read_gbps
FROM ceilings
WHERE true
  AND (@machine = '' OR machine = @machine)
ORDER BY machine, backend
LIMIT 4000
