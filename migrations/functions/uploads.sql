CREATE OR REPLACE FUNCTION kfarm.drop_uploads() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM kfarm.uploads u WHERE (SELECT lane_id FROM kfarm.jobs WHERE id = u.job_id) = NEW.id;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER drop_uploads AFTER UPDATE OF finished_at ON kfarm.lanes FOR EACH ROW EXECUTE FUNCTION kfarm.drop_uploads();
