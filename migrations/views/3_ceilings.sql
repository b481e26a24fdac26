CREATE OR REPLACE VIEW public.ceilings AS
SELECT
    m.name AS machine, c.backend,
    c.f32_flops / 1e12 AS f32_tflops, c.f16_flops / 1e12 AS f16_tflops, c.bytes_per_second / 1e9 AS read_gbps
FROM kfarm.ceilings c
JOIN kfarm.machines m ON m.id = c.machine_id;

COMMENT ON VIEW public.ceilings IS 'The best that the ceilings suite has measured on each device, which pct_of_peak is a percent of.';
CALL kfarm.inherit_comments('public.ceilings');
COMMENT ON COLUMN public.ceilings.f32_tflops IS 'Peak of the FMA units.';
COMMENT ON COLUMN public.ceilings.f16_tflops IS 'Peak of the matrix units.';
COMMENT ON COLUMN public.ceilings.read_gbps IS 'Read bandwidth, in 10^9 bytes a second.';
