package suite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
)

const scaleSuite = `suite: s
operations:
  scale:
    params: {factor: 0.5}
    inputs: {x: {shape: [rows, cdiv(cols, 2)], fill: uniform(-1, 1/2)}}
    outputs: {y: {shape: [rows, cdiv(cols, 2)]}}
    flops: rows*cols
    reference: {source: ref.c, entry: scale}
benchmarks:
  - op: scale
    cases: {small: {rows: 4, cols: 9}}
    kernels:
      plain: {source: k.c, entry: scale, args: [x, y, i64(rows), factor], defines: {A: 1, B: 1.0}}
      gpu: {source: k.cu, entry: scale, grid: [cdiv(rows, 3)], block: 32}
      graph: {source: k.cpp, entry: scale, backends: [ipu]}
      eager: {source: k.py, entry: scale, framework: torch}
`

func editedScale(t *testing.T, old, replacement string) (*Suite, error) {
	require.Contains(t, scaleSuite, old)
	return Parse("f", strings.Replace(scaleSuite, old, replacement, 1))
}

func TestAKernelGoesToTheBackEndsOfItsLanguage(t *testing.T) {
	parsed, err := Parse("f", scaleSuite)
	require.NoError(t, err)
	var placed []string
	specs := parsed.All().Jobs(kernels.Names(), Settings{SuiteDir: "bench"})
	for _, spec := range specs {
		placed = append(placed, spec.Variant+" "+spec.Backend)
	}
	require.Equal(t, []string{"plain cpu", "eager cpu", "eager metal", "graph ipu", "gpu cuda", "eager cuda"}, placed)
	require.Equal(t, job.Work{FLOPs: 36, Bytes: 2 * 4 * 4 * 5}, specs[0].Work)
	require.Equal(t, job.Defines{"A": "1", "B": "1.0"}, specs[0].Kernel.Defines)
	require.Equal(t, []string{"ref.c"}, specs[0].Operation.Files)
	require.Equal(t, "bench", specs[0].Workspace.SuiteDir)
}

func TestOnlyAChangeOfTheOperationStartsNewSeries(t *testing.T) {
	first, err := Parse("f", scaleSuite)
	require.NoError(t, err)
	for edit, keeps := range map[[2]string]bool{
		{"source: k.c,", "source: [other.c, more.c], flags: -O2,"}: true,
		{"A: 1,", "A: 2,"}:                         true,
		{"flops: rows*cols", "flops: cols * rows"}: true,
		{"source: ref.c", "source: moved/ref.c"}:   true,
		{"flops: rows*cols", "flops: 2*rows*cols"}: false,
		{"uniform(-1, 1/2)", "normal(0, 1)"}:       false,
		{"factor: 0.5", "factor: 0.25"}:            false,
		{"ref.c, entry: scale", "ref.c, entry: g"}: false,
	} {
		second, err := editedScale(t, edit[0], edit[1])
		require.NoError(t, err)
		require.Equal(t, keeps, first.Jobs[0].Definition == second.Jobs[0].Definition, edit[1])
		require.Equal(t, keeps, second.HasKernelsOf(first, Filter{}), edit[1])
	}
}

func TestMistakesInKernelsAndOperationsAreNamed(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"i64(rows)", "row"}:                                      `"row" is not defined (known: A, B, cols, factor, rows); the tensors are x, y`,
		{"i64(rows)", "rows*4000000000"}:                          "does not fit the type i32",
		{"cdiv(rows, 3)", "rows/3"}:                               "grid: rows/3 is 1.3333333333333333, and must be whole",
		{", block: 32", ""}:                                       `needs a "grid" of blocks`,
		{"k.c, entry: scale", "k.c"}:                              `needs an "entry"`,
		{"source: k.c,", "source: k.rs,"}:                         "no back end loads k.rs",
		{"source: k.c,", "source: /k.c,"}:                         "must be a path from the suite file",
		{"backends: [ipu]", "backends: [metal]"}:                  "can run on cpu or ipu, not on metal",
		{"uniform(-1, 1/2)", "gaussian"}:                          "the fill of x: write normal(",
		{"uniform(-1, 1/2)", "indices(300), dtype: u8"}:           "u8 cannot hold the values from 0 to 299",
		{"fill: uniform(-1, 1/2)", "dtype: q4_0"}:                 "must be a multiple of 32",
		{"rows: 4,", "rows: 010,"}:                                "without leading zeros",
		{"flops: rows*cols", "tolerance: 1"}:                      "would pass an output of zeros",
		{"A: 1,", "rows: 1,"}:                                     "rows is both a parameter and a define",
		{"source: ref.c", "source: ref.cu"}:                       "the reference runs on the CPU",
		{"  - op: scale", "  - op: scale\n    variants: [tuned]"}: "has no built-in variants",
	} {
		_, err := editedScale(t, edit[0], edit[1])
		require.ErrorContains(t, err, want, edit[1])
		require.ErrorContains(t, err, "f, line ")
	}
}
