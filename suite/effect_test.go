package suite

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const oneOperation = "suite: s\nbenchmarks:\n  - {name: m, op: matmul, params: {m: 1, n: 1, k: 1}}\n"

func TestMinEffects(t *testing.T) {
	suite, err := Parse("f", oneOperation+"min_effect:\n  - 5%\n  - {effect: 7.5 %, case: 'decode/*', select: 'os=darwin,backend=metal'}\n")
	require.NoError(t, err)
	fromFlag, err := ParseMinEffect("7.5%,os=darwin, case=decode/*,backend=metal")
	require.NoError(t, err)
	require.Equal(t, []MinEffect{{Percent: 5}, fromFlag}, suite.MinEffects)

	mac := map[string]string{"os": "darwin"}
	require.True(t, fromFlag.Applies("decode/ffn/34", "metal", mac))
	require.False(t, fromFlag.Applies("decode/ffn/34", "cpu", mac))
	require.False(t, fromFlag.Applies("decode/ffn/34", "metal", nil))
	require.False(t, fromFlag.Applies("training", "metal", mac))

	for bad, complaint := range map[string]string{
		"0.05": "a percentage such as 5%", "NaN%": "from 0.01%", "-3%": "from 0.01%", "{case: x}": "a percentage",
		"{effect: 5%, select: 'a b'}": "selector", "{effect: 5%, chip: x}": `unknown key "chip"`,
	} {
		_, err := Parse("f", oneOperation+"min_effect: "+bad+"\n")
		require.ErrorContains(t, err, "f, line 4: ")
		require.ErrorContains(t, err, complaint)
	}
}

func TestWithRunnerKeepsWhatIsMeasured(t *testing.T) {
	mixed, err := Parse("f", oneOperation+"  - {name: c, command: ./c}\nbuild: make c\n")
	require.NoError(t, err)
	all := []*Suite{mixed}
	for _, name := range BuiltinNames() {
		suite, err := Builtin(name)
		require.NoError(t, err)
		all = append(all, suite)
	}
	for _, before := range all {
		after, err := before.WithRunner("make r", "r")
		require.NoError(t, err)
		require.Len(t, after.Jobs, len(before.Jobs))
		for i, job := range after.Jobs {
			require.Equal(t, "r", job.Workspace.Runner)
			job.Workspace = before.Jobs[i].Workspace
			require.Equal(t, before.Jobs[i], job)
		}
		require.Equal(t, map[bool]string{true: "make r || exit\nmake c", false: "make r"}[before == mixed], after.Build)
		again, err := after.WithRunner("other", "other")
		require.NoError(t, err)
		require.Same(t, after, again)
	}
}
