-- A trigger, so that no statement can change a state without leaving a record.
CREATE OR REPLACE FUNCTION kfarm.record_machine_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO kfarm.machine_events (machine_id, old_state, new_state, reason)
    VALUES (NEW.id, OLD.state, NEW.state, coalesce(NEW.reason, NEW.ailment));
    UPDATE kfarm.machines SET state_since = now() WHERE id = NEW.id AND OLD.state <> NEW.state;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER record_event AFTER UPDATE ON kfarm.machines FOR EACH ROW
WHEN (OLD.state <> NEW.state OR OLD.ailment IS DISTINCT FROM NEW.ailment)
EXECUTE FUNCTION kfarm.record_machine_event();
