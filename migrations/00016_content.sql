-- +goose Up

CREATE TABLE kfarm.packs (
    id text PRIMARY KEY DEFAULT gen_random_uuid()::text CHECK (id ~ '^[0-9a-f-]+$'),
    size bigint CHECK (size >= 0),
    in_database boolean NOT NULL,
    used_at timestamptz NOT NULL DEFAULT now(),
    dropped_at timestamptz
);
COMMENT ON TABLE kfarm.packs IS 'The objects in the store: one large file, or many small ones end to end.';
COMMENT ON COLUMN kfarm.packs.id IS 'Its name in the store. None is used twice, so removing one cannot race with an upload.';
COMMENT ON COLUMN kfarm.packs.size IS 'In bytes. Null until it is whole.';
COMMENT ON COLUMN kfarm.packs.in_database IS 'Whether its bytes are in pack_pieces, for want of a store.';
COMMENT ON COLUMN kfarm.packs.used_at IS 'When one of its files was last asked for.';
COMMENT ON COLUMN kfarm.packs.dropped_at IS 'When it was given up. The object goes a day later, so that a backup in progress can finish.';

CREATE TABLE kfarm.blobs (
    digest text COLLATE "C" PRIMARY KEY CHECK (digest ~ '^[0-9a-f]+$' AND length(digest) = 64),
    pack_id text NOT NULL REFERENCES kfarm.packs,
    start bigint NOT NULL CHECK (start >= 0),
    size bigint NOT NULL CHECK (size >= 0)
);
CREATE INDEX ON kfarm.blobs (pack_id);
COMMENT ON TABLE kfarm.blobs IS 'Where each stored file is, by its content.';
COMMENT ON COLUMN kfarm.blobs.digest IS 'SHA-256 of the content.';
COMMENT ON COLUMN kfarm.blobs.pack_id IS 'The pack that holds it.';
COMMENT ON COLUMN kfarm.blobs.start IS 'Its first byte there, from 0.';
COMMENT ON COLUMN kfarm.blobs.size IS 'In bytes.';

ALTER TABLE kfarm.bundles ADD manifest text;
COMMENT ON TABLE kfarm.bundles IS 'Sets of users'' files, on their way to workers.';
COMMENT ON COLUMN kfarm.bundles.digest IS 'SHA-256 of the manifest''s text, or of an archive that was uploaded whole.';
COMMENT ON COLUMN kfarm.bundles.manifest IS 'The blob that lists its files. Null for an archive, which is the blob of the same digest.';

CREATE TABLE kfarm.bundle_packs (
    digest text NOT NULL REFERENCES kfarm.bundles ON DELETE CASCADE,
    pack_id text NOT NULL REFERENCES kfarm.packs,
    PRIMARY KEY (digest, pack_id)
);
CREATE INDEX ON kfarm.bundle_packs (pack_id);
COMMENT ON TABLE kfarm.bundle_packs IS 'The packs that each bundle needs, which stay for as long as it does.';
COMMENT ON COLUMN kfarm.bundle_packs.digest IS 'The bundle.';
COMMENT ON COLUMN kfarm.bundle_packs.pack_id IS 'A pack with one of its files.';

-- Each archive becomes a pack where it lies. An orchestrator with a store moves it there when it starts.
INSERT INTO kfarm.packs (id, size, in_database, used_at)
SELECT digest, (SELECT coalesce(sum(length(content)), 0) FROM kfarm.bundle_pieces p WHERE p.digest = b.digest), true, used_at FROM kfarm.bundles b;
INSERT INTO kfarm.blobs SELECT id, id, 0, size FROM kfarm.packs;
INSERT INTO kfarm.bundle_packs SELECT id, id FROM kfarm.packs;

ALTER TABLE kfarm.bundle_pieces DROP CONSTRAINT bundle_pieces_digest_fkey;
ALTER TABLE kfarm.bundle_pieces RENAME TO pack_pieces;
ALTER TABLE kfarm.pack_pieces RENAME digest TO pack_id;
ALTER TABLE kfarm.pack_pieces ADD FOREIGN KEY (pack_id) REFERENCES kfarm.packs ON DELETE CASCADE, ALTER content SET STORAGE EXTENDED;
COMMENT ON TABLE kfarm.pack_pieces IS 'The bytes of packs in a farm that has no store, in pieces of 1 MiB.';
COMMENT ON COLUMN kfarm.pack_pieces.pack_id IS 'The pack.';

CREATE INDEX jobs_with_logs ON kfarm.jobs (started_at) WHERE log IS NOT NULL;
