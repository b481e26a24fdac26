package e2e

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

const module = "github.com/kernelfarm/kernelfarm/"

// packagesOf maps each package of the product to one of go list's lists, with the module's name cut off.
func packagesOf(t *testing.T, list string, flags ...string) map[string][]string {
	format := `{{if .Module}}{{if .Module.Main}}{{.ImportPath}} {{join .` + list + ` " "}}{{end}}{{end}}`
	cmd := exec.Command("go", append(append([]string{"list", "-deps", "-f", format}, flags...), "./cmd/...")...)
	cmd.Dir = testenv.Root(t)
	output, err := cmd.Output()
	require.NoError(t, err)
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "")) {
		names := strings.Fields(line)
		packages[names[0]] = names[1:]
	}
	return packages
}

func under(pattern string) func(string) bool {
	return regexp.MustCompile(`^(` + pattern + `)(/|$)`).MatchString
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	const (
		temporal = `go\.temporal\.io`
		postgres = `github\.com/jackc|github\.com/pressly|migrations`
		effects  = `net|os/exec|database/sql|` + temporal
	)
	dependencies := packagesOf(t, "Deps")
	for packages, forbidden := range map[string]string{
		"kernels|cmd/kfarm-runner": temporal + "|" + postgres + "|orchestrator|worker|workflows|internal/(api|client|cli)",
		"worker":                   postgres + `|orchestrator|workflows|go\.temporal\.io/server`,
		"workflows":                postgres + "|orchestrator|worker",
		"orchestrator":             "cli",
		"internal/(stats|abtest|steps|bisect|health|formats|formula)": effects,
	} {
		checked, isForbidden := 0, under(forbidden)
		for name, names := range dependencies {
			if under(packages)(name) {
				checked++
				for _, dependency := range names {
					assert.False(t, isForbidden(dependency), "%s depends on %s", name, dependency)
				}
			}
		}
		require.Positive(t, checked, packages)
	}

	imports := packagesOf(t, "Imports")
	// These use the API's types, which depend on more than they do.
	for _, name := range []string{"analysis/gate", "analysis/alerts"} {
		require.NotEmpty(t, imports[name])
		assert.False(t, slices.ContainsFunc(imports[name], under("os|"+effects)), "%s does more than compute: %s", name, imports[name])
	}
	for library, users := range map[string]string{
		`github\.com/jackc`:       "orchestrator",
		`go\.temporal\.io/server`: "orchestrator/embedded/temporal",
		`github\.com/spf13`:       "cli",
		"orchestrator":            "orchestrator|cli",
		"cli":                     "cmd",
		"e2e|e2e/samplefarm":      "nothing",
		`github\.com/stretchr`:    "nothing",
	} {
		for name, names := range imports {
			for _, imported := range names {
				assert.False(t, under(library)(imported) && !under(users)(name), "%s imports %s", name, imported)
			}
		}
	}

	for _, dependency := range packagesOf(t, "Deps", "-tags", "slim")["cmd/kfarm"] {
		assert.False(t, under(postgres+`|orchestrator|go\.temporal\.io/server`)(dependency), "the slim build depends on %s", dependency)
	}
}
