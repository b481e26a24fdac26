-- Gives each column of a view the comment of its namesake in tflops_history or else in all_results. A view's own comments follow the call.
CREATE OR REPLACE PROCEDURE kfarm.inherit_comments(target regclass) LANGUAGE plpgsql AS $$
DECLARE
    namesake record;
BEGIN
    FOR namesake IN
        SELECT DISTINCT ON (attname) attname, col_description(other.attrelid, other.attnum) AS comment
        FROM pg_attribute own JOIN pg_attribute other USING (attname)
        WHERE own.attrelid = target AND other.attrelid <> target AND other.attrelid IN ('public.tflops_history'::regclass, 'public.all_results'::regclass)
        ORDER BY attname, other.attrelid = 'public.all_results'::regclass
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', target, namesake.attname, namesake.comment);
    END LOOP;
END $$;
