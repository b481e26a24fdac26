package grafana

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm/samplefarmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
)

type source struct{ Type, UID string }

type target struct{ Format, RawSQL string }

type board struct {
	UID    string
	Panels []struct {
		Title      string
		Datasource source
		Targets    []target
	}
	Templating struct {
		List []struct {
			Name, Query string
			Multi       bool
			Datasource  source
		}
	}
	Annotations struct {
		List []struct {
			Name       string
			Datasource source
			Target     target
		}
	}
}

func filesIn(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.NotEmpty(t, entries)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func boards(t *testing.T) (all []board) {
	for _, text := range filesIn(t, "dashboards") {
		var b board
		require.NoError(t, json.Unmarshal([]byte(text), &b))
		all = append(all, b)
	}
	return all
}

func TestTheDashboardsAreCurrent(t *testing.T) {
	filesIn(t, "gen") // This makes the test cache notice a change in that other module.
	dir := t.TempDir()
	output, err := exec.Command(testenv.Tool(t, "go"), "run", "-C", "gen", ".", dir).CombinedOutput()
	require.NoError(t, err, string(output))
	require.Equal(t, filesIn(t, dir), filesIn(t, "dashboards"), "run: go generate ./dashboards/grafana")
}

func TestEverythingUsesTheProvisionedSource(t *testing.T) {
	var sources struct{ Datasources []source }
	require.NoError(t, yaml.Unmarshal([]byte(filesIn(t, "provisioning/datasources")["kernelfarm.yaml"]), &sources))
	require.Len(t, sources.Datasources, 1)
	for _, b := range boards(t) {
		for _, panel := range b.Panels {
			require.Equal(t, sources.Datasources[0], panel.Datasource, panel.Title)
		}
		for _, variable := range b.Templating.List {
			require.Equal(t, sources.Datasources[0], variable.Datasource, variable.Name)
		}
		for _, annotation := range b.Annotations.List {
			require.Equal(t, sources.Datasources[0], annotation.Datasource, annotation.Name)
		}
	}

	var providers struct {
		Providers []struct{ Options struct{ Path string } }
	}
	require.NoError(t, yaml.Unmarshal([]byte(filesIn(t, "provisioning/dashboards")["kernelfarm.yaml"]), &providers))
	manual, err := os.ReadFile("../../docs/farm/grafana.md")
	require.NoError(t, err)
	require.Contains(t, string(manual), " "+providers.Providers[0].Options.Path+"\n", "the manual copies the dashboards to where they are looked for")
}

var (
	quotedVariable = regexp.MustCompile(`\$\{(\w+):sqlstring\}`)
	timeFilter     = regexp.MustCompile(`\$__timeFilter\(([\w.]+)\)`)
)

// interpolate does what Grafana documents for the two forms that the dashboards may use, and refuses any other.
func interpolate(t *testing.T, sql string, variables map[string][]string) string {
	sql = timeFilter.ReplaceAllString(sql, "$1 BETWEEN now() - interval '90 days' AND now()")
	require.NotRegexp(t, `\$|\[\[`, quotedVariable.ReplaceAllString(sql, ""), "a variable that is not quoted")
	return quotedVariable.ReplaceAllStringFunc(sql, func(use string) string {
		name := quotedVariable.FindStringSubmatch(use)[1]
		require.NotEmpty(t, variables[name], "%s is used before it has a value", name)
		var quoted []string
		for _, value := range variables[name] {
			quoted = append(quoted, "'"+strings.ReplaceAll(value, "'", "''")+"'")
		}
		return strings.Join(quoted, ",")
	})
}

// open chooses each variable's value, the wanted one or else its default, and returns the rows of every panel and annotation.
func open(t *testing.T, lab samplefarmtest.Lab, b board, wanted map[string]string) map[string][]samplefarmtest.Row {
	variables := map[string][]string{}
	for _, variable := range b.Templating.List {
		var options []string
		for _, row := range lab.Query(t, interpolate(t, variable.Query, variables)) {
			require.Len(t, row, 1)
			options = append(options, slices.Collect(maps.Values(row))[0].(string))
		}
		require.NotEmpty(t, options, variable.Name)
		switch value, isWanted := wanted[variable.Name]; {
		case variable.Multi:
			variables[variable.Name] = options
		case isWanted:
			require.Contains(t, options, value)
			variables[variable.Name] = []string{value}
		default:
			variables[variable.Name] = options[:1]
		}
	}
	answers := map[string][]samplefarmtest.Row{}
	for _, panel := range b.Panels {
		require.Len(t, panel.Targets, 1)
		rows := lab.Query(t, interpolate(t, panel.Targets[0].RawSQL, variables))
		answers[panel.Title] = rows
		if panel.Targets[0].Format == "time_series" && len(rows) > 0 {
			require.ElementsMatch(t, []string{"time", "metric", "value"}, slices.Collect(maps.Keys(rows[0])), panel.Title)
		}
	}
	for _, annotation := range b.Annotations.List {
		answers["marks: "+annotation.Name] = lab.Query(t, interpolate(t, annotation.Target.RawSQL, variables))
	}
	return answers
}

func TestEveryQueryAnswers(t *testing.T) {
	lab := samplefarmtest.Start(t)
	const awkward = `o'brien'); -- \`
	_, err := imports.Store(t.Context(), lab.DB, api.Import{Project: awkward, Suite: awkward, Variant: awkward, DType: awkward, Backend: "cpu",
		Runs: []api.ImportedRun{{Machine: "cpu-01", Branch: awkward, Results: []job.Part{{Name: awkward, Status: job.OK, Seconds: 0.25}}}}})
	require.NoError(t, err)

	for _, b := range boards(t) {
		t.Run(b.UID, func(t *testing.T) {
			answers := open(t, lab, b, map[string]string{
				"project": samplefarm.Project, "suite": "training", "name": "gpt-25m/forward", "machine": samplefarm.AilingGPU,
			})
			require.NotEmpty(t, answers)
			for title, rows := range answers {
				require.NotEmpty(t, rows, title)
			}

			asText := open(t, lab, b, map[string]string{"project": awkward})
			switch b.UID {
			case "kernelfarm-history":
				require.Equal(t, 0.25, asText["Time of one iteration"][0]["value"])
				require.Equal(t, "mac-01: "+samplefarm.NewMacOS+", Metal 3", answers["marks: Updates"][0]["text"])
				cycles := open(t, lab, b, map[string]string{"project": samplefarm.Project, "suite": samplefarm.ProgramSuite, "name": samplefarm.CyclesOnly})
				require.Equal(t, "ipu-01 ipu (cycles, lower is better)", cycles["The chosen figure"][0]["metric"])
				require.Equal(t, "cycles", cycles["Steps"][0]["figure"])
			case "kernelfarm-leaderboard":
				require.Equal(t, awkward, asText["Fastest on each chip"][0]["name"])
			}
		})
	}
}
