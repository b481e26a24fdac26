package suite

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels/command"
)

func TestThePrintedExample(t *testing.T) {
	const dir = "../examples/printed"
	suite, err := Load(dir + "/kfarm.yaml")
	require.NoError(t, err)
	var rows []string
	for _, spec := range suite.All().Jobs([]string{"cpu"}, Settings{Seed: 1}) {
		for _, r := range command.Run(spec, dir, io.Discard).Vetted(spec).Expand(spec) {
			require.NotNil(t, r.Seconds, r.Reason)
			row := fmt.Sprintf("%s %s %s %.6g µs", r.Name, r.Variant, r.DType, *r.Seconds*1e6)
			if r.Cycles != nil {
				row += fmt.Sprintf(" %.0f cycles", *r.Cycles)
			}
			if r.TFLOPs != nil {
				row += fmt.Sprintf(" %.3g TFLOP/s", *r.TFLOPs)
			}
			rows = append(rows, row)
		}
	}
	require.Equal(t, []string{
		"table/small/forward plain f32 600 µs 0.45 TFLOP/s",
		"table/small/forward matrix f32 150 µs 1.8 TFLOP/s",
		"table/small/backward default f32 1000 µs",
		"table/large/forward plain f32 110000 µs 0.63 TFLOP/s",
		"table/large/forward matrix f32 22000 µs 3.13 TFLOP/s",
		"table/large/backward default f32 200000 µs",
		"sections/projection host none 900 µs",
		"sections/projection device none 600 µs",
		"sections/feed-forward host none 3600 µs",
		"sections/feed-forward device none 1900 µs",
		"cycles/L256-c2 default none 100 µs 185000 cycles 2.68 TFLOP/s",
		"cycles/L256-c4 default none 200 µs 370000 cycles 1.34 TFLOP/s",
	}, rows)
}

func TestVariantsOfCommands(t *testing.T) {
	suite, err := Parse("test", `
suite: s
benchmarks:
  - {name: gemm, command: x, matrix: {impl: [a, b], n: [64], t: [f16]}, variant: $impl, dtype: $t, rename: n$n/$result}
  - {name: detected, command: x}
  - {name: declared, command: x, variant: a}
  - {name: plain, command: x, pattern: '(?P<name>\w+) (?P<ms>\d+)'}
  - {name: groups, command: x, variant: c, pattern: '(?P<variant>\w+) (?P<ms>\d+)'}
`)
	require.NoError(t, err)
	selected := func(filter Filter) (jobs []string) {
		selection, err := suite.Select(filter)
		require.NoError(t, err)
		for _, spec := range selection.Jobs([]string{"cpu"}, Settings{}) {
			jobs = append(jobs, fmt.Sprint(spec.Name, " ", spec.Variant, " ", spec.DType, " ", spec.Command.OnlyVariants))
		}
		return jobs
	}
	require.Equal(t, []string{"gemm/n=64 a f16 []", "gemm/n=64 b f16 []"}, selected(Filter{Cases: []string{"gemm/*"}, DTypes: []string{"f16"}}))
	require.JSONEq(t, `{"n": "64"}`, string(suite.Jobs[0].Params), "variant_speedups pairs series with equal parameters")
	require.Equal(t, []string{"gemm/n=64 a f16 []", "detected default none [a]", "declared a none []", "groups c none [a]"}, selected(Filter{Variants: []string{"a"}}))
	require.Equal(t, []string{"detected default none [z]", "groups c none [z]"}, selected(Filter{Variants: []string{"z"}}))
	require.Nil(t, suite.Jobs[2].Command.OnlyVariants, "the suite is left as it was")

	_, err = suite.Select(Filter{Cases: []string{"plain"}, Variants: []string{"z"}})
	require.ErrorContains(t, err, `variant "z" matches nothing`)
}

func TestMistakesInPatterns(t *testing.T) {
	for message, keys := range map[string]string{
		`the pattern needs a "match"`:         "pattern: [{name: a}]",
		`unknown key "title" in a pattern`:    "pattern: [{match: a, title: a}]",
		"variant uses $impl, which is not in": "variant: $impl",
		`flops: "K" is neither`:               `pattern: '(?P<M>\d) (?P<ms>\d)', flops: M*K`,
		"clock_mhz must be a number above 0":  "clock_mhz: 0",
	} {
		_, err := Parse("test", "suite: s\nbenchmarks:\n  - {name: b, command: x, "+keys+"}")
		require.ErrorContains(t, err, message)
	}
}
