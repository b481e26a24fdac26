CREATE OR REPLACE FUNCTION kfarm.queue_new_results() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO kfarm.unexamined_results (run_id, after_arrival) VALUES (NEW.id, OLD.result_count);
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER queue_new_results AFTER UPDATE OF result_count ON kfarm.runs FOR EACH ROW
WHEN (NEW.result_count > OLD.result_count AND NOT NEW.dirty)
EXECUTE FUNCTION kfarm.queue_new_results();

CREATE OR REPLACE FUNCTION kfarm.queue_moved_results() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO kfarm.unexamined_results (run_id, former_place) VALUES (NEW.id, OLD.commit_time);
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER queue_moved_results AFTER UPDATE OF commit_time, excluded_at ON kfarm.runs FOR EACH ROW
WHEN ((OLD.commit_time, OLD.excluded_at IS NULL) <> (NEW.commit_time, NEW.excluded_at IS NULL) AND NEW.result_count > 0 AND NOT NEW.dirty)
EXECUTE FUNCTION kfarm.queue_moved_results();

CREATE OR REPLACE FUNCTION kfarm.queue_suspect_result() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO kfarm.unexamined_results (run_id, after_arrival) VALUES (NEW.run_id, NEW.arrival - 1);
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER queue_suspect_result AFTER UPDATE OF suspect ON kfarm.results FOR EACH ROW
WHEN (OLD.trusted <> NEW.trusted) EXECUTE FUNCTION kfarm.queue_suspect_result();
