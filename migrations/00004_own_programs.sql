-- +goose Up

CREATE TABLE kfarm.bundles (
    digest text PRIMARY KEY CHECK (digest ~ '^[0-9a-f]{64}$'),
    used_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE kfarm.bundles IS 'Archives of users'' files, on their way to workers.';
COMMENT ON COLUMN kfarm.bundles.digest IS 'SHA-256 of the archive.';
COMMENT ON COLUMN kfarm.bundles.used_at IS 'When a run last asked for it.';

CREATE TABLE kfarm.bundle_pieces (
    digest text NOT NULL REFERENCES kfarm.bundles ON DELETE CASCADE,
    position integer NOT NULL CHECK (position >= 0),
    content bytea NOT NULL,
    PRIMARY KEY (digest, position)
);
-- The content is compressed already.
ALTER TABLE kfarm.bundle_pieces ALTER content SET STORAGE EXTERNAL;
COMMENT ON TABLE kfarm.bundle_pieces IS 'The bytes of bundles, in pieces so that none is ever held whole in memory.';
COMMENT ON COLUMN kfarm.bundle_pieces.digest IS 'The bundle.';
COMMENT ON COLUMN kfarm.bundle_pieces.position IS 'Order within it, from 0.';
COMMENT ON COLUMN kfarm.bundle_pieces.content IS 'The bytes.';

CREATE VIEW public.baseline_ratios AS
WITH latest AS (
    SELECT s.*, r.seconds::float8, r.measured_at, r.run_id
    FROM kfarm.series s, LATERAL (
        SELECT * FROM kfarm.results WHERE series_id = s.id AND seconds IS NOT NULL AND NOT emulated ORDER BY measured_at DESC LIMIT 1) r
)
SELECT DISTINCT ON (ours.id, theirs.variant)
    m.name AS machine,
    ours.backend,
    ours.project,
    ours.suite,
    ours.name,
    ours.dtype,
    ours.variant,
    theirs.variant AS baseline,
    ours.seconds,
    theirs.seconds AS baseline_seconds,
    theirs.seconds / ours.seconds AS ratio,
    ours.measured_at,
    ours.run_id = theirs.run_id AS same_run
FROM latest ours
JOIN latest theirs USING (machine_id, backend, name, dtype)
JOIN kfarm.machines m ON m.id = ours.machine_id
WHERE ours.op <> 'command' AND theirs.op = 'command'
ORDER BY ours.id, theirs.variant, theirs.measured_at DESC;
COMMENT ON VIEW public.baseline_ratios IS 'The latest time of each built-in kernel beside that of each other program with the same name, dtype, back end and machine.';
COMMENT ON COLUMN public.baseline_ratios.machine IS 'The machine''s present name.';
COMMENT ON COLUMN public.baseline_ratios.backend IS 'The back end.';
COMMENT ON COLUMN public.baseline_ratios.project IS 'The kernel''s project.';
COMMENT ON COLUMN public.baseline_ratios.suite IS 'The kernel''s suite.';
COMMENT ON COLUMN public.baseline_ratios.name IS 'The name that both results have.';
COMMENT ON COLUMN public.baseline_ratios.dtype IS 'The data type.';
COMMENT ON COLUMN public.baseline_ratios.variant IS 'The kernel''s variant, such as tuned.';
COMMENT ON COLUMN public.baseline_ratios.baseline IS 'The other program''s variant, such as pytorch.';
COMMENT ON COLUMN public.baseline_ratios.seconds IS 'The kernel''s time.';
COMMENT ON COLUMN public.baseline_ratios.baseline_seconds IS 'The other program''s time.';
COMMENT ON COLUMN public.baseline_ratios.ratio IS 'How many times as fast as the other program the kernel is.';
COMMENT ON COLUMN public.baseline_ratios.measured_at IS 'When the kernel was measured.';
COMMENT ON COLUMN public.baseline_ratios.same_run IS 'Whether one run measured both, which makes the ratio more trustworthy.';
