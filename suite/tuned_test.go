package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

func tunableSuite(space string) string {
	return "suite: s\nbenchmarks:\n- {name: b, op: matmul, variants: [tuned], params: {m: 8, n: 8, k: 8}, kernels: {own: {source: k.c, entry: k, defines: {A: 1, C: 7}, " + space + "}}}\n"
}

func TestMistakesInASpaceAreFoundOnReading(t *testing.T) {
	for space, problem := range map[string]string{
		"tune: {}":                      "tune is empty",
		"tune: {A: []}":                 "A is empty",
		"tune: {A: [1, 2, 1]}":          "A has the value 1 twice",
		"tune: {A-1: [1]}":              "cannot name a variable",
		"where: A < 2":                  `there is no "tune"`,
		"tune: {A: [1]}, where: B < 2":  `where: "B" is not defined`,
		"tune: {A: [1]}, where: A + C":  "must be a condition",
		"tune: [{A: 1}], where: A <= <": "is not a formula",
	} {
		_, err := Parse("f", tunableSuite(space))
		require.ErrorContains(t, err, "f, line 3: ", space)
		require.ErrorContains(t, err, problem)
	}
	_, err := Parse("f", "{suite: s, benchmarks: [{name: c, command: x, env: {A: 1}, tune: {A: [1]}}]}")
	require.ErrorContains(t, err, "A is a define, so it cannot be in env")
}

func TestTunedValuesGoByJobAndChip(t *testing.T) {
	entry := func(name, chip string, defines job.Defines) Tuned {
		return Tuned{job.ID{Name: name, Variant: "own", DType: "f32", Backend: "cpu"}, chip, defines}
	}
	entries := []Tuned{
		entry("b", "fits: #1", job.Defines{"A": "2"}), entry("b", "other value", job.Defines{"A": "9"}), entry("b", "other name", job.Defines{"A": "2", "Z": "1"}),
		entry("b", "excluded", job.Defines{"A": "8"}), entry("gone", "fits: #1", job.Defines{"A": "2"}),
	}
	path := filepath.Join(t.TempDir(), "my.yml")
	require.NoError(t, os.WriteFile(path, []byte(tunableSuite("tune: {A: [1, 2, 8]}, where: A < m")), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), "my.tuned.yaml"), []byte(FormatTuned(entries)), 0o644))
	loaded, err := Load(path)
	require.NoError(t, err)
	sent, err := Parse("sent", loaded.Source)
	require.NoError(t, err)
	built, err := sent.WithRunner("make", "runner")
	require.NoError(t, err)
	on := func(s *Suite, chip string) job.Spec {
		return s.All().JobsOn(Machine{Backends: []string{"cpu"}, Devices: []protocol.Device{{Backend: "cpu", Info: protocol.Info{Chip: chip}}}}, Settings{})[1]
	}
	for _, s := range []*Suite{loaded, sent, built} {
		for chip, want := range map[string]string{"fits: #1": "A=2 C=7", "new": "A=1 C=7", "other value": "A=1 C=7", "other name": "A=1 C=7", "excluded": "A=1 C=7"} {
			spec := on(s, chip)
			require.Equal(t, want, spec.AllDefines().String(), chip)
			require.Equal(t, on(s.Untuned(), chip).Definition, spec.Definition)
		}
		require.Empty(t, on(s.Untuned(), "fits: #1").Defines)
		require.Regexp(t, "where does not hold.*Z is not tuned.*A=9 is not among.*no such job", strings.Join(s.Unused, " "))
	}
}

func TestATunedFileKeepsTypesAndNamesItsMistakes(t *testing.T) {
	id := job.ID{Name: "1e3", Variant: "true", DType: "f32", Backend: "cpu"}
	entries := []Tuned{{id, "a, b: {c}", job.Defines{"I": "-1", "F": "1.0", "B": "true", "S": `"1"`, "T": `"true"`, "W": `"float4, x"`, "E": `""`}}}
	text := FormatTuned(entries)
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + strings.TrimSpace(text)} {
		read, err := ReadTuned("f", strings.NewReader(saved))
		require.NoError(t, err)
		require.Equal(t, entries, read)
	}
	for _, empty := range []string{"", "# nothing\n", "tuned:\n", FormatTuned(nil)} {
		read, err := ReadTuned("f", strings.NewReader(empty))
		require.NoError(t, err)
		require.Empty(t, read)
	}
	_, list, _ := strings.Cut(text, "tuned:\n")
	for bad, problem := range map[string]string{
		text + list: "f, line 9: 1e3 true f32 cpu on a, b: {c} has two entries", "tuned:\n- {name: x}": "f, line 2: a tuned entry needs",
		strings.Replace(text, "chip:", "ship:", 1): `f, line 7: unknown key "ship"`, "<<<<<<< HEAD\n" + text: "f: line",
	} {
		_, err := ReadTuned("f", strings.NewReader(bad))
		require.ErrorContains(t, err, problem)
	}
	other := Tuned{id, "0", job.Defines{"I": "2"}}
	require.Equal(t, []Tuned{other, entries[0]}, MergeTuned(entries, []Tuned{other}))
	require.Equal(t, []Tuned{other}, MergeTuned(entries, []Tuned{other, {id, entries[0].Chip, nil}}))
}

func TestAnEntryMayGiveSomeOfABuiltInKernelsSizes(t *testing.T) {
	const chip = "NVIDIA H100"
	models, err := Builtin("models")
	require.NoError(t, err)
	id := job.ID{Name: "d64-t4k/backward", Variant: "tuned", DType: "f16", Backend: "cuda"}
	with := func(defines job.Defines) *Suite { return models.tunedAs([]Tuned{{id, chip, defines}}) }

	noAtomics := job.Defines{"all_gradients_use": "0"}
	selection, err := with(noAtomics).Select(Filter{Cases: []string{id.Name}, DTypes: []string{id.DType}})
	require.NoError(t, err)
	machine := Machine{Backends: []string{"cuda"}, Devices: []protocol.Device{{Backend: "cuda", Info: protocol.Info{Chip: chip}}}}
	require.Equal(t, noAtomics, selection.JobsOn(machine, Settings{})[0].Defines)

	require.Contains(t, with(job.Defines{"all_gradients_use": "2"}).Unused[0], "not among the values")
	require.Contains(t, with(job.Defines{"all_gradients_used": "0"}).Unused[0], "is not tuned")
}

func TestBuiltInSuitesUseAllOfTheirTunedValues(t *testing.T) {
	for _, name := range BuiltinNames() {
		s, err := Builtin(name)
		require.NoError(t, err)
		require.Empty(t, s.Unused)
	}
}
