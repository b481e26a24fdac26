-- These functions turn sequential scans off: a plan made while a table seems small would be kept for all of a large import.

-- Commits that want the same time are placed a microsecond apart, in order of arrival.
CREATE OR REPLACE FUNCTION kfarm.free_commit_time(of_project text, of_sha text, wanted timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_sort = off AS $$
BEGIN
    PERFORM FROM (SELECT * FROM kfarm.commits WHERE commit_time = wanted OFFSET 0) rival
    WHERE project = of_project AND sha <> of_sha AND same_as IS NULL;
    IF NOT FOUND THEN
        RETURN wanted;
    END IF;
    RETURN (SELECT commit_time + interval '1 microsecond' FROM kfarm.commits
        WHERE project = of_project AND commit_time >= wanted AND commit_time < wanted + interval '0.5 seconds' ORDER BY commit_time DESC LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION kfarm.place_run() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    NEW.commit_time := NEW.created_at;
    IF NEW.commit_sha IS NOT NULL THEN
        -- The conflict locks the row, so the commit cannot move before this run is there to move with it.
        INSERT INTO kfarm.commits AS c (project, sha, commit_time)
        VALUES (NEW.project, NEW.commit_sha, kfarm.free_commit_time(NEW.project, NEW.commit_sha, NEW.created_at))
        ON CONFLICT (project, sha) DO UPDATE SET commit_time = excluded.commit_time
        WHERE c.committed_at IS NULL AND c.same_as IS NULL AND excluded.commit_time < c.commit_time;
        SELECT commit_time INTO NEW.commit_time FROM kfarm.commits WHERE (project, sha) = (NEW.project, NEW.commit_sha);
    END IF;
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER place BEFORE INSERT ON kfarm.runs FOR EACH ROW EXECUTE FUNCTION kfarm.place_run();

CREATE OR REPLACE FUNCTION kfarm.move_with_commit() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE kfarm.commits SET commit_time = NEW.commit_time WHERE (project, same_as) = (NEW.project, NEW.sha);
    UPDATE kfarm.runs SET commit_time = NEW.commit_time WHERE (project, commit_sha) = (NEW.project, NEW.sha);
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER move_runs AFTER UPDATE ON kfarm.commits FOR EACH ROW
WHEN (OLD.commit_time <> NEW.commit_time) EXECUTE FUNCTION kfarm.move_with_commit();

CREATE OR REPLACE FUNCTION kfarm.place_result() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    SELECT commit_time, mainline, excluded_at IS NOT NULL INTO NEW.commit_time, NEW.mainline, NEW.excluded
    FROM kfarm.runs WHERE id = NEW.run_id;
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER place BEFORE INSERT ON kfarm.results FOR EACH ROW WHEN (NEW.commit_time IS NULL) EXECUTE FUNCTION kfarm.place_result();

CREATE OR REPLACE FUNCTION kfarm.move_with_run() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE kfarm.results SET commit_time = NEW.commit_time, mainline = NEW.mainline, excluded = NEW.excluded_at IS NOT NULL
    WHERE run_id = NEW.id;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER move_results AFTER UPDATE ON kfarm.runs FOR EACH ROW
WHEN ((OLD.commit_time, OLD.mainline, OLD.excluded_at IS NULL) <> (NEW.commit_time, NEW.mainline, NEW.excluded_at IS NULL))
EXECUTE FUNCTION kfarm.move_with_run();
