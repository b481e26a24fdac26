-- +goose Up

-- The main line

CREATE TABLE kfarm.projects (
    project text PRIMARY KEY CHECK (project <> ''),
    default_branch text NOT NULL CHECK (default_branch <> '')
);
COMMENT ON TABLE kfarm.projects IS 'The projects whose default branch a client has named.';
COMMENT ON COLUMN kfarm.projects.project IS 'The project.';
COMMENT ON COLUMN kfarm.projects.default_branch IS 'The last one named. It holds for runs that name none.';

ALTER TABLE kfarm.runs ALTER mainline DROP EXPRESSION, ALTER mainline SET DEFAULT false;
COMMENT ON COLUMN kfarm.runs.mainline IS 'Whether it measured a clean tree on what was then the project''s default branch.';

-- +goose StatementBegin
CREATE FUNCTION kfarm.mark_mainline() RETURNS trigger LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd
CREATE TRIGGER mark_mainline BEFORE INSERT OR UPDATE OF branch, dirty ON kfarm.runs FOR EACH ROW EXECUTE FUNCTION kfarm.mark_mainline();

-- Results that can be relied on

ALTER TABLE kfarm.results ADD trusted boolean NOT NULL GENERATED ALWAYS AS (
    NOT excluded AND status IN ('ok', 'incorrect', 'crashed', 'timeout') AND NOT conditions @> '{"emulated": true}'
    AND NOT suspect AND NOT conditions @> '{"throttled": true}') STORED;
COMMENT ON COLUMN kfarm.results.trusted IS 'Whether it counts, and is neither throttled nor suspect. Only then do its figures rank, serve as a baseline or raise an alert.';
