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

// layers lists the product's top folders from the ground up. A folder imports only itself and those in earlier rows.
var layers = [][]string{
	{"internal", "migrations"},
	{"job"},
	{"formats"},
	{"kernels"},
	{"suite"},
	{"api"},
	{"analysis"},
	{"report"},
	{"workflows", "worker", "dashboards"},
	{"orchestrator"},
	{"cli"},
	{"cmd"},
}

const (
	temporalLibs = `go\.temporal\.io`
	postgresLibs = `github\.com/jackc|github\.com/pressly|migrations`
)

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	layerOf := func(name string) (folder string, layer int) {
		folder, _, _ = strings.Cut(name, "/")
		return folder, slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, folder) })
	}
	imports := packagesOf(t, "Imports")
	for name, names := range imports {
		folder, layer := layerOf(name)
		assert.GreaterOrEqual(t, layer, 0, "the product links %s, whose folder is in no layer", name)
		for _, imported := range names {
			if _, ours := imports[imported]; ours {
				importedFolder, importedLayer := layerOf(imported)
				assert.True(t, importedFolder == folder || importedLayer < layer, "%s imports %s", name, imported)
			}
		}
	}
}

func TestLibrariesStayWhereTheyBelong(t *testing.T) {
	t.Parallel()
	forbid := func(lists map[string][]string, packages, forbidden string) {
		checked, isForbidden := 0, under(forbidden)
		for name, names := range lists {
			if under(packages)(name) {
				checked++
				for _, dependency := range names {
					assert.False(t, isForbidden(dependency), "%s depends on %s", name, dependency)
				}
			}
		}
		require.Positive(t, checked, packages)
	}
	dependencies, imports := packagesOf(t, "Deps"), packagesOf(t, "Imports")
	forbid(dependencies, "job|formats|kernels|suite|api|analysis|report|cmd/kfarm-runner", temporalLibs+"|"+postgresLibs)
	forbid(dependencies, "worker|workflows", postgresLibs+`|go\.temporal\.io/server`)
	forbid(packagesOf(t, "Deps", "-tags", "slim"), "cmd/kfarm", postgresLibs+`|orchestrator|go\.temporal\.io/server`)
	// Analysis only computes. The types that it takes from api and suite depend on more than it does.
	forbid(imports, "analysis", `os|net|syscall|database/sql|log|api/(client|localfarm)|job/bundle|internal/(host|download|atomicfile|pause)`)

	for library, users := range map[string]string{
		`github\.com/jackc`:       "orchestrator",
		`go\.temporal\.io/server`: "orchestrator/embedded/temporal",
		`github\.com/spf13`:       "cli$",
		`github\.com/stretchr`:    "nothing",
		"orchestrator":            "orchestrator|cli$",
	} {
		for name, names := range imports {
			for _, imported := range names {
				assert.False(t, under(library)(imported) && !under(users)(name), "%s imports %s", name, imported)
			}
		}
	}
}
