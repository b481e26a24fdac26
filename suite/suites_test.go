package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

func jobsOf(t *testing.T, name string, filter Filter, present ...string) []job.Spec {
	suite, err := Load(name)
	require.NoError(t, err)
	selection, err := suite.Select(filter)
	require.NoError(t, err)
	return selection.Jobs(present, Settings{Seed: 1})
}

func TestBuiltinSuites(t *testing.T) {
	require.Equal(t, []string{"ceilings", "chunked", "decode", "dispatch", "mlx", "models", "pytorch", "serving", "smoke", "training"}, BuiltinNames())
	for _, name := range BuiltinNames() {
		require.NotEmpty(t, jobsOf(t, name, Filter{}, "cpu"), name)
	}
	chunked := jobsOf(t, "chunked", Filter{}, "ipu")
	require.Len(t, chunked, 30)
	last := chunked[29]
	require.Equal(t, job.ID{Name: "8x2048x128-q4-kv4/backward", Variant: "tuned", DType: "f16", Backend: "ipu"}, last.ID)
	require.Equal(t, &job.Twin{Variant: "vanilla", MaxAbs: 1}, last.Twin)
	require.Len(t, jobsOf(t, "serving", Filter{}, "cpu"), 10)
	require.Len(t, jobsOf(t, "serving", Filter{}, "cpu", "metal"), 30)
}

func TestFilters(t *testing.T) {
	names := func(filter Filter) (all []string) {
		for _, spec := range jobsOf(t, "training", filter, "cpu") {
			all = append(all, spec.String())
		}
		return all
	}
	require.Equal(t, []string{"gpt-10m/forward tuned f32 cpu", "gpt-25m/backward-dq tuned f32 cpu"},
		names(Filter{Cases: []string{"*10m*forward", "gpt-2?m*dq"}, Variants: []string{"tuned"}}))
	require.Equal(t, []string{"gpt-10m/backward tuned f16 cuda"},
		names(Filter{Cases: []string{"gpt-10m/backward"}, DTypes: []string{"f16"}, Backends: []string{"cuda"}}), "a named back end is expected, present or not")

	suite, err := Builtin("training")
	require.NoError(t, err)
	for message, filter := range map[string]Filter{
		`case "gpt-10m" matches nothing; the choices are gpt-smoke/forward`: {Cases: []string{"*", "gpt-10m"}},
		`case "gpt.10m/*" matches nothing`:                                  {Cases: []string{"gpt.10m/*"}},
		`variant "scalar" matches nothing; the choices are tuned`:           {Cases: []string{"*backward"}, Variants: []string{"scalar"}},
		`back end "cpu" matches nothing; the choices are metal, ipu, cuda`:  {DTypes: []string{"f16"}, Backends: []string{"cpu"}},
	} {
		_, err := suite.Select(filter)
		require.ErrorContains(t, err, message)
	}
}

const valid = `suite: mine
benchmarks:
  - name: x
    op: attention-forward
    params:
      batch: 1
      heads: 2
      seq: 8
      head_dim: 4
`

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for message, edit := range map[string][2]string{
		`line 1: unknown key "suit" in the suite`:                     {"suite:", "suit:"},
		`line 7: unknown key "head" in the parameters`:                {"heads:", "head:"},
		`line 4: op must be one of`:                                   {"attention-forward", "attention"},
		`line 8: seq must be a whole number of at least 1, not "0"`:   {"seq: 8", "seq: 0"},
		`line 8: seq must be a whole number of at least 1, not "8.5"`: {"seq: 8", "seq: 8.5"},
		`line 8: seq must be a whole number of at least 1, not "010"`: {"seq: 8", "seq: 010"},
		`line 3: x: seq must be at least 1`:                           {"seq: 8", "causal: true"},
		`line 3: x: head_dim 321 is past the limit of 320`:            {"head_dim: 4", "head_dim: 321"},
		`line 3: x: seq of 9000000000000000000 takes the shape past`:  {"seq: 8", "seq: 9000000000000000000"},
		`line 8: "heads" is given twice`:                              {"seq: 8", "heads: 8"},
		`line 3: x: variant tuned in f32 is defined twice`:            {"name: x", "name: x\n    variants: [tuned, tuned]"},
		`line 3: a name must have`:                                    {"name: x", `name: "a\eb"`},
		`line 4: timeout must be a duration`:                          {"name: x", "name: x\n    timeout: 30"},
		`the parameters of attention-forward must be a mapping`:       {"params:\n", "params: &p\n      <<: *p\n"},
		`a second document starts here`:                               {"head_dim: 4", "head_dim: 4\n---\nsuite: other"},
		`line 1 is a Markdown fence`:                                  {"suite:", "```yaml\nsuite:"},
		`line 1 has a no-break space`:                                 {"suite: ", "suite:\u00a0"},
		`line 8 is indented with a tab`:                               {"      seq", "\tseq"},
		`the file is empty`:                                           {valid, "# nothing\n"},
		`larger than the limit`:                                       {"suite:", strings.Repeat("#", MaxFileBytes) + "\nsuite:"},
	} {
		_, err := Parse("mine.yaml", strings.Replace(valid, edit[0], edit[1], 1))
		require.ErrorContains(t, err, message)
		require.ErrorContains(t, err, "mine.yaml")
	}
}

func TestTooManyJobsAreRefused(t *testing.T) {
	testenv.Slow(t)
	source := "suite: big\nbenchmarks:\n  - &b\n    op: matmul\n    variants: [scalar, tuned, vendor, vanilla, auto]\n    params: {n: 1, k: 1}\n    cases:\n"
	for i := range 1000 {
		source += fmt.Sprintf("      c%d: {m: 1}\n", i)
	}
	for i := range 1000 {
		source += fmt.Sprintf("  - {<<: *b, name: n%d}\n", i)
	}
	_, err := Parse("big", source)
	require.ErrorContains(t, err, "more than the limit of 50000 jobs")
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(valid)
	require.NoError(t, err)
	want, err := Parse("clean", valid)
	require.NoError(t, err)
	for _, content := range []string{"\uFEFF" + valid, strings.ReplaceAll(valid, "\n", "\r\n"), utf16, "---\n" + valid + "---\n"} {
		path := filepath.Join(t.TempDir(), "suite.yaml")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		got, err := Load(path)
		require.NoError(t, err)
		require.Equal(t, want.Jobs, got.Jobs)
	}
}

func TestTheDefinitionFollowsOnlyWhatIsMeasured(t *testing.T) {
	definition := func(old, replacement string) string {
		suite, err := Parse("x", strings.Replace(valid, old, replacement, 1))
		require.NoError(t, err)
		return suite.Jobs[0].Definition
	}
	// Stored series are keyed by this hash: if it changes, every history starts again.
	const released = "2e1bad961366bc45"
	require.Equal(t, released, definition("", ""))
	require.Equal(t, released, definition("heads: 2", "heads: 2\n      kv_heads: 2\n      scale: 0.5"))
	require.Equal(t, released, definition("name: x", "name: x\n    timeout: 5s"))
	require.NotEqual(t, released, definition("seq: 8", "seq: 9"))
	require.NotEqual(t, released, definition("name: x", "name: x\n    cold: true"))
}

func FuzzParse(f *testing.F) {
	f.Add(valid)
	for _, name := range BuiltinNames() {
		suite, _ := Builtin(name)
		f.Add(suite.Source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if suite, err := Parse("fuzz", source); err == nil {
			require.NotEmpty(t, suite.Jobs)
		}
	})
}
