-- +goose Up

-- NaN sorts above every number in Postgres, so the upper bound refuses it too.
CREATE DOMAIN kfarm.positive AS double precision CHECK (VALUE > 0 AND VALUE < 'Infinity');
CREATE DOMAIN kfarm.non_negative AS double precision CHECK (VALUE >= 0 AND VALUE < 'Infinity');

CREATE TABLE kfarm.settings (
    key text PRIMARY KEY,
    value text NOT NULL
);
COMMENT ON TABLE kfarm.settings IS 'Values that all orchestrators of a farm share, some of them secret.';
COMMENT ON COLUMN kfarm.settings.key IS 'Name of the value.';
COMMENT ON COLUMN kfarm.settings.value IS 'The value.';

CREATE TABLE kfarm.machines (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text NOT NULL UNIQUE CHECK (name <> ''),
    labels jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(labels) = 'object'),
    backends text[] NOT NULL DEFAULT '{}',
    devices jsonb NOT NULL DEFAULT '[]' CHECK (jsonb_typeof(devices) = 'array'),
    version text NOT NULL DEFAULT '',
    protocol integer NOT NULL,
    host_id text NOT NULL DEFAULT '',
    health jsonb NOT NULL DEFAULT '{}',
    last_seen timestamptz,
    presence text NOT NULL DEFAULT 'stopped' CHECK (presence IN ('online', 'offline', 'stopped')),
    hold text CHECK (hold IN ('drained', 'reserved', 'retired')),
    hold_reason text,
    reserved_until timestamptz,
    ailment text,
    quarantined boolean NOT NULL DEFAULT false,
    state text NOT NULL GENERATED ALWAYS AS (coalesce(hold,
        nullif(presence, 'online'), CASE WHEN quarantined THEN 'quarantined' ELSE 'online' END)) STORED,
    reason text GENERATED ALWAYS AS (CASE WHEN hold IS NOT NULL THEN hold_reason
        WHEN presence = 'offline' THEN 'no heartbeat' WHEN presence = 'online' AND quarantined THEN ailment END) STORED,
    state_since timestamptz NOT NULL DEFAULT now(),
    canary_due_at timestamptz NOT NULL,
    accepted_at timestamptz,
    CONSTRAINT reservation_has_an_end CHECK ((hold IS NOT DISTINCT FROM 'reserved') = (reserved_until IS NOT NULL)),
    CONSTRAINT quarantine_has_a_reason CHECK (ailment IS NOT NULL OR NOT quarantined)
);
COMMENT ON TABLE kfarm.machines IS 'One row a machine, for as long as the farm exists.';
COMMENT ON COLUMN kfarm.machines.id IS 'Stays the same across restarts and renames.';
COMMENT ON COLUMN kfarm.machines.name IS 'Given, or else the host name.';
COMMENT ON COLUMN kfarm.machines.labels IS 'Discovered and given labels.';
COMMENT ON COLUMN kfarm.machines.backends IS 'Back ends that have found a device, and so are expected to.';
COMMENT ON COLUMN kfarm.machines.devices IS 'What each back end found, or why it found nothing.';
COMMENT ON COLUMN kfarm.machines.version IS 'Version of the worker.';
COMMENT ON COLUMN kfarm.machines.protocol IS 'Protocol that the worker speaks.';
COMMENT ON COLUMN kfarm.machines.host_id IS 'Tells a copy of the machine''s disk from the machine.';
COMMENT ON COLUMN kfarm.machines.health IS 'Load, thermal state and free disk in the last heartbeat.';
COMMENT ON COLUMN kfarm.machines.last_seen IS 'Time of the last heartbeat.';
COMMENT ON COLUMN kfarm.machines.presence IS 'Whether the worker is heard, fell silent, or said goodbye.';
COMMENT ON COLUMN kfarm.machines.hold IS 'How the machine was taken out of service.';
COMMENT ON COLUMN kfarm.machines.hold_reason IS 'Why, or for whom.';
COMMENT ON COLUMN kfarm.machines.reserved_until IS 'End of the reservation.';
COMMENT ON COLUMN kfarm.machines.ailment IS 'What is wrong with the canary now.';
COMMENT ON COLUMN kfarm.machines.quarantined IS 'Whether the ailment keeps jobs away. The last usable machine only warns.';
COMMENT ON COLUMN kfarm.machines.state IS 'All of the above in one word.';
COMMENT ON COLUMN kfarm.machines.reason IS 'Why the machine is not online.';
COMMENT ON COLUMN kfarm.machines.state_since IS 'When the state last changed.';
COMMENT ON COLUMN kfarm.machines.canary_due_at IS 'When the next periodic canary runs.';
COMMENT ON COLUMN kfarm.machines.accepted_at IS 'When a person last accepted the present speed of the machine. Earlier canaries no longer count.';

CREATE TABLE kfarm.machine_events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    changed_at timestamptz NOT NULL DEFAULT now(),
    old_state text NOT NULL,
    new_state text NOT NULL,
    reason text
);
CREATE INDEX ON kfarm.machine_events (machine_id, id);
COMMENT ON TABLE kfarm.machine_events IS 'Every change of a machine''s state or warning.';
COMMENT ON COLUMN kfarm.machine_events.id IS 'Order of the changes.';
COMMENT ON COLUMN kfarm.machine_events.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.machine_events.changed_at IS 'When.';
COMMENT ON COLUMN kfarm.machine_events.old_state IS 'State before.';
COMMENT ON COLUMN kfarm.machine_events.new_state IS 'State after.';
COMMENT ON COLUMN kfarm.machine_events.reason IS 'Why, or the warning on an online machine.';

-- A trigger, so that no statement can change a state without leaving a record.
-- +goose StatementBegin
CREATE FUNCTION kfarm.record_machine_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO kfarm.machine_events (machine_id, old_state, new_state, reason)
    VALUES (NEW.id, OLD.state, NEW.state, coalesce(NEW.reason, NEW.ailment));
    UPDATE kfarm.machines SET state_since = now() WHERE id = NEW.id AND OLD.state <> NEW.state;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER record_event AFTER UPDATE ON kfarm.machines FOR EACH ROW
WHEN (OLD.state <> NEW.state OR OLD.ailment IS DISTINCT FROM NEW.ailment)
EXECUTE FUNCTION kfarm.record_machine_event();

CREATE TABLE kfarm.tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sha256 bytea NOT NULL UNIQUE CHECK (length(sha256) = 32),
    role text NOT NULL CHECK (role IN ('read', 'ci', 'enroll', 'admin', 'worker')),
    name text NOT NULL,
    machine_id uuid REFERENCES kfarm.machines,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    CONSTRAINT workers_have_machines CHECK ((role = 'worker') = (machine_id IS NOT NULL))
);
CREATE UNIQUE INDEX one_live_token_a_machine ON kfarm.tokens (machine_id) WHERE revoked_at IS NULL;
COMMENT ON TABLE kfarm.tokens IS 'Access tokens. The secret itself is never stored.';
COMMENT ON COLUMN kfarm.tokens.id IS 'Names the token in lists and when it is revoked.';
COMMENT ON COLUMN kfarm.tokens.sha256 IS 'Hash of the secret.';
COMMENT ON COLUMN kfarm.tokens.role IS 'What it may do.';
COMMENT ON COLUMN kfarm.tokens.name IS 'What it is for.';
COMMENT ON COLUMN kfarm.tokens.machine_id IS 'The machine that a worker token speaks for.';
COMMENT ON COLUMN kfarm.tokens.created_at IS 'When it was made.';
COMMENT ON COLUMN kfarm.tokens.expires_at IS 'When it stops working, if ever.';
COMMENT ON COLUMN kfarm.tokens.revoked_at IS 'When it was revoked.';

CREATE TABLE kfarm.canaries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    backend text NOT NULL,
    attempt text NOT NULL UNIQUE,
    class text NOT NULL,
    seconds kfarm.positive,
    usual_seconds kfarm.positive,
    grade text NOT NULL CHECK (grade IN ('good', 'unsure', 'slow', 'failed', 'wrong')),
    measured_at timestamptz NOT NULL,
    CONSTRAINT no_time_without_a_right_answer CHECK ((seconds IS NULL) = (grade IN ('failed', 'wrong')))
);
CREATE INDEX ON kfarm.canaries (machine_id, backend, id);
COMMENT ON TABLE kfarm.canaries IS 'Readings of the fixed kernel that tells whether a machine has changed.';
COMMENT ON COLUMN kfarm.canaries.id IS 'Order of the readings.';
COMMENT ON COLUMN kfarm.canaries.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.canaries.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.canaries.attempt IS 'Names the execution, so that storing it twice adds nothing.';
COMMENT ON COLUMN kfarm.canaries.class IS 'Chip, code path, threads and kernel. Only readings of one class are compared.';
COMMENT ON COLUMN kfarm.canaries.seconds IS 'The fastest sample.';
COMMENT ON COLUMN kfarm.canaries.usual_seconds IS 'What it was compared with.';
COMMENT ON COLUMN kfarm.canaries.grade IS 'The judgement.';
COMMENT ON COLUMN kfarm.canaries.measured_at IS 'When.';

CREATE TABLE kfarm.incidents (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    machine_id uuid NOT NULL REFERENCES kfarm.machines,
    backend text NOT NULL,
    reason text NOT NULL,
    began_at timestamptz NOT NULL,
    ended_at timestamptz CHECK (ended_at >= began_at)
);
CREATE UNIQUE INDEX one_open_incident ON kfarm.incidents (machine_id, backend) WHERE ended_at IS NULL;
COMMENT ON TABLE kfarm.incidents IS 'Spans in which a back end''s canary was slow or wrong.';
COMMENT ON COLUMN kfarm.incidents.id IS 'Order of the incidents.';
COMMENT ON COLUMN kfarm.incidents.machine_id IS 'The machine.';
COMMENT ON COLUMN kfarm.incidents.backend IS 'The back end.';
COMMENT ON COLUMN kfarm.incidents.reason IS 'What the canary did.';
COMMENT ON COLUMN kfarm.incidents.began_at IS 'The last reading before the trouble.';
COMMENT ON COLUMN kfarm.incidents.ended_at IS 'When it recovered.';
