package migrations_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/migrations"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

const releasedSchema = 11

func TestDefinitions(t *testing.T) {
	server := postgrestest.Start(t)

	t.Run("an upgrade keeps grants and the views that users built on ours", func(t *testing.T) {
		f := dbtest.AtSchema(t, server.NewDatabase(t), releasedSchema)
		views := f.Texts(`SELECT viewname::text FROM pg_views WHERE schemaname = 'public'`)
		require.Contains(t, views, "comparisons")
		f.Exec(`CREATE ROLE analyst; GRANT SELECT ON ALL TABLES IN SCHEMA public TO analyst; CREATE SCHEMA mine`)
		for _, view := range views {
			f.Exec(`CREATE VIEW mine.` + view + ` AS SELECT * FROM public.` + view)
		}
		dbtest.Open(t, f.URL)
		for _, view := range views {
			assert.Equal(t, []string{"0 true"}, f.Texts(`SELECT count(*) || ' ' || has_table_privilege('analyst', 'public.`+view+`', 'SELECT') FROM mine.`+view), view)
		}
	})

	t.Run("a view that an upgrade has detached refuses queries until the next start", func(t *testing.T) {
		f := dbtest.AtSchema(t, server.NewDatabase(t), 14)
		_, err := f.Conn.Exec(t.Context(), `SELECT * FROM public.comparisons`)
		require.ErrorContains(t, err, "the upgrade of this database has not finished")

		f.Exec(`CREATE TABLE public.figure_history ()`)
		_, err = db.Open(t.Context(), f.URL)
		require.ErrorContains(t, err, "applying views/3_figure_history.sql")
		f.Exec(`ALTER TABLE public.figure_history RENAME TO my_figures`)
		require.Empty(t, dbtest.Open(t, f.URL).Texts(`SELECT name FROM public.comparisons`))
	})

	t.Run("they are applied only when they have changed", func(t *testing.T) {
		f := dbtest.Open(t, server.NewDatabase(t))
		const comment = `SELECT obj_description('public.runs'::regclass, 'pg_class')`
		ours := f.Texts(comment)
		f.Exec(`COMMENT ON VIEW public.runs IS 'untouched'`)
		require.Equal(t, []string{"untouched"}, dbtest.Open(t, f.URL).Texts(comment))
		f.Exec(`COMMENT ON TABLE kfarm.migrations IS 'The definitions of another build.'`)
		require.Equal(t, ours, dbtest.Open(t, f.URL).Texts(comment))
	})

	t.Run("every view, function and trigger has one file", func(t *testing.T) {
		names, err := fs.Glob(migrations.Definitions, "*/*.sql")
		require.NoError(t, err)
		var texts strings.Builder
		for _, name := range names {
			text, err := fs.ReadFile(migrations.Definitions, name)
			require.NoError(t, err)
			texts.Write(text)
		}
		// Migrations call the two that are left out.
		openings := dbtest.Open(t, server.NewDatabase(t)).Texts(`
			SELECT format('COMMENT ON VIEW %s.%s IS', schemaname, viewname) FROM pg_views WHERE schemaname IN ('public', 'kfarm')
			UNION ALL SELECT format('CREATE OR REPLACE %s kfarm.%s(', CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END, proname)
			FROM pg_proc WHERE pronamespace = 'kfarm'::regnamespace AND proname NOT IN ('detach_view', 'refuse_during_upgrade')
			UNION ALL SELECT format('EXECUTE FUNCTION kfarm.%s(', proname) FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE NOT tgisinternal`)
		require.NotEmpty(t, openings)
		for _, opening := range openings {
			assert.Equal(t, 1, strings.Count(texts.String(), opening), opening)
		}
	})
}
