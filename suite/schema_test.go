package suite

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func compiledSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("suite.json", document))
	compiled, err := compiler.Compile("suite.json")
	require.NoError(t, err)
	return compiled
}

// rareKeys has the kinds of value that no example shows.
const rareKeys = `
suite: rare
min_effect: [2%, {effect: 5%, case: "a/*"}]
retired: []
renamed: {a: b}
operations:
  scale:
    inputs: {x: {shape: [n], fill: "normal(0, 3)"}}
    outputs: {x: }
    tolerance: {absolute: 0.1}
    reference: {source: r.c, entry: r}
benchmarks:
  - {name: c, command: ./c, secrets: KEY, assets: {M: {path: m, sha256: 9c2e4b6d8f0a1357bdf02468ace13579bdf02468ace13579bdf02468ace13579}}}
  - name: k
    op: scale
    params: {n: 64}
    kernels:
      k: {source: k.cu, defines: {T: 32}, tune: [{T: 64}], launches: [{entry: k, grid: ["cdiv(n, T)"], block: [T]}]}
`

// shippedSuites are the built-in suites and the examples, by name.
func shippedSuites(t *testing.T) map[string]string {
	t.Helper()
	sources := map[string]string{"rareKeys": rareKeys}
	for _, glob := range []string{"builtin/*.yaml", "conformance/*.yaml", "../examples/*/*.yaml"} {
		paths, err := filepath.Glob(glob)
		require.NoError(t, err)
		require.NotEmpty(t, paths, glob)
		for _, path := range paths {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			if !strings.HasSuffix(path, ".tuned.yaml") {
				sources[path] = string(source)
			}
		}
	}
	return sources
}

func decoded(t *testing.T, source string) (document any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(source), &document))
	return document
}

func TestEveryShippedSuiteFitsTheSchema(t *testing.T) {
	compiled := compiledSchema(t)
	sources := shippedSuites(t)
	sources["formulas without quotes"] = strings.NewReplacer(`"normal(0, 3)"`, "normal(0, 3)", `"cdiv(n, T)"`, "cdiv(n, T)").Replace(rareKeys)
	for path, source := range sources {
		_, err := Parse(path, source)
		require.NoError(t, err)
		assert.NoError(t, compiled.Validate(decoded(t, source)), path)
	}
}

// eachMapping visits the mappings of a document, with the keys that lead to each.
func eachMapping(value any, place string, visit func(place string, mapping map[string]any)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachMapping(item, place, visit)
		}
	case map[string]any:
		visit(place, value)
		for key, child := range value {
			eachMapping(child, place+"/"+key, visit)
		}
	}
}

// The schema cannot know an operation's parameters, which are the only keys that the reader alone refuses.
func TestTheSchemaAndTheReaderAgreeOnMisspeltKeys(t *testing.T) {
	compiled, tried, refused := compiledSchema(t), map[string]bool{}, 0
	sources := shippedSuites(t)
	// Each key is tried once, in the shortest file that has it.
	for _, path := range slices.SortedFunc(maps.Keys(sources), func(a, b string) int { return len(sources[a]) - len(sources[b]) }) {
		document := decoded(t, sources[path])
		eachMapping(document, "", func(place string, mapping map[string]any) {
			for _, key := range slices.Collect(maps.Keys(mapping)) {
				if tried[place+"/"+key] || strings.HasPrefix(place, "/benchmarks/cases") || place == "/benchmarks/params" {
					continue
				}
				tried[place+"/"+key] = true
				mapping[key+"x"] = mapping[key]
				misspelt, err := yaml.Marshal(document)
				require.NoError(t, err)
				_, readerErr := Parse(path, string(misspelt))
				schemaErr := compiled.Validate(document)
				delete(mapping, key+"x")

				if readerErr != nil && strings.Contains(readerErr.Error(), `)"`) {
					// Written anew, a formula that lacked its quotes has fallen apart.
					continue
				}
				unknown := readerErr != nil && strings.Contains(readerErr.Error(), "unknown key")
				assert.Equal(t, unknown, schemaErr != nil, "%s: %s/%sx: %v", path, place, key, readerErr)
				if unknown {
					refused++
				}
			}
		})
	}
	require.Greater(t, refused, 50)
}

func TestTheSchemaRefusesWrongValues(t *testing.T) {
	compiled := compiledSchema(t)
	for _, benchmark := range []string{
		"{name: a}", "{command: a}", "{name: a, op: matmul, command: a}", "{name: a, op: matmul, backends: [gpu]}",
		"{name: a, op: matmul, cold: 1}", "{name: a, command: a, timeout: 30}", "{name: a, command: a, better: more}",
		"{name: a, op: matmul, kernels: {k: {entry: k}}}",
	} {
		source := "{suite: s, benchmarks: [" + benchmark + "]}"
		_, err := Parse("x", source)
		require.Error(t, err, source)
		assert.Error(t, compiled.Validate(decoded(t, source)), source)
	}
}

func TestEveryKeyHasADescription(t *testing.T) {
	described := 0
	eachMapping(decoded(t, Schema()), "", func(place string, mapping map[string]any) {
		if strings.HasSuffix(place, "/properties") {
			for key, property := range mapping {
				assert.Contains(t, property, "description", "%s/%s", place, key)
				described++
			}
		}
	})
	require.Greater(t, described, 50)
}
