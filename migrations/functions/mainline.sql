CREATE OR REPLACE FUNCTION kfarm.mark_mainline() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    named constant text := nullif(NEW.request->>'default_branch', '');
    known constant text := (SELECT default_branch FROM kfarm.projects WHERE project = NEW.project);
BEGIN
    IF TG_OP = 'INSERT' AND named IS NOT NULL AND named IS DISTINCT FROM known THEN
        INSERT INTO kfarm.projects VALUES (NEW.project, named) ON CONFLICT (project) DO UPDATE SET default_branch = named;
    END IF;
    NEW.mainline := NOT NEW.dirty AND coalesce(NEW.branch = coalesce(named, known), NEW.branch IN ('main', 'master', 'trunk'), false);
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER mark_mainline BEFORE INSERT OR UPDATE OF branch, dirty ON kfarm.runs FOR EACH ROW EXECUTE FUNCTION kfarm.mark_mainline();

-- A suite can mix commands with built-in operations. Without a runner those are the worker's own kernels, which no commit made.
CREATE OR REPLACE FUNCTION kfarm.unmark_workers_kernels() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.mainline := (SELECT spec ? 'workspace' FROM kfarm.jobs WHERE id = NEW.job_id)
        OR NOT (SELECT coalesce(request ? 'bundle', false) FROM kfarm.runs WHERE id = NEW.run_id);
    RETURN NEW;
END $$;
-- Triggers fire in the order of their names, and this one must follow the one that copies the run's mark.
CREATE OR REPLACE TRIGGER unmark_workers_kernels BEFORE INSERT OR UPDATE OF mainline ON kfarm.results FOR EACH ROW
WHEN (NEW.mainline AND NEW.job_id IS NOT NULL AND NOT NEW.external) EXECUTE FUNCTION kfarm.unmark_workers_kernels();
