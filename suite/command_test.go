package suite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

const ownProgram = `project: demo
suite: mine
build: make bench
benchmarks:
  - name: attention
    command: ./bench
`

func TestAMatrixMakesAJobOfEachCombination(t *testing.T) {
	suite, err := Parse("x", ownProgram+"    matrix: {n: [010, 2], mode: fast}\n    requires: gpu\n")
	require.NoError(t, err)
	specs := suite.All().Jobs([]string{"cpu", "metal"}, Settings{Bundle: "digest"})
	require.Len(t, specs, 2)
	require.Equal(t, job.ID{Name: "attention/n=010/mode=fast", Variant: "default", DType: "none", Backend: "cpu"}, specs[0].ID)
	require.Equal(t, map[string]string{"n": "2", "mode": "fast"}, specs[1].Command.Matrix)
	require.Equal(t, &job.Workspace{Bundle: "digest", Build: "make bench", Run: specs[0].Workspace.Run}, specs[1].Workspace)

	require.Empty(t, suite.All().For(nil, nil).Jobs([]string{"cpu"}, Settings{}))
	require.Len(t, suite.All().Orphans(specs[:1], Settings{}), 1)

	suite, err = Parse("x", ownProgram+"  - {name: attention, command: x, backend: metal, requires: gpu}\n  - {name: attention, command: x, backend: cuda}\n")
	require.NoError(t, err)
	orphans := suite.All().Orphans(suite.All().Jobs([]string{"cpu"}, Settings{}), Settings{})
	require.Len(t, orphans, 1)
	require.Equal(t, "metal", orphans[0].Backend)
}

func TestMistakesInCommandsAreNamed(t *testing.T) {
	for message, more := range map[string]string{
		`line 7: unknown key "fromat"`:                 "fromat: csv",
		`format is "xml", and must be one of`:          "format: xml",
		`flops: "m" is neither in the matrix`:          "flops: 2*m",
		`flops: mode is "fast", which is not a number`: "flops: mode\n    matrix: {mode: fast}",
		`rename: "size" is neither`:                    "rename: $size",
		`rename must use $n`:                           "rename: $result\n    matrix: {n: [1, 2]}",
		`name_parts: error parsing regexp`:             "name_parts: '('",
		`line 7: "a-b" cannot name a variable`:         "env: {a-b: 1}",
		`"../out.json" must be a glob within`:          "results: [../out.json]",
		`either "op" or "command"`:                     "op: matmul",
		`line 7: min_tflops must be a number above 0`:  "thresholds: {min_tflops: 0}",
		`line 7: min_tflops: "fast" is not a number`:   "thresholds: {min_tflops: fast}",
	} {
		_, err := Parse("x", ownProgram+"    "+more+"\n")
		require.ErrorContains(t, err, message)
	}
	_, err := Parse("x", strings.Replace(ownProgram, "command:", "comand:", 1))
	require.ErrorContains(t, err, `line 6: unknown key "comand"`)
	_, err = Parse("x", "build: make\n"+valid)
	require.ErrorContains(t, err, "nothing uses the build")
}

func TestAMatrixPastTheLimitIsRefused(t *testing.T) {
	testenv.Slow(t)
	_, err := Parse("x", ownProgram+"    matrix: {a: &v [0,1,2,3,4,5,6,7,8,9], b: *v, c: *v, d: *v, e: *v, f: *v, g: *v, h: *v, i: *v}\n")
	require.ErrorContains(t, err, "more than the limit of 50000 jobs")
}
