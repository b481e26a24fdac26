package suite

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProducing(t *testing.T) {
	suite, err := Parse("mine", `
suite: mine
benchmarks:
  - {name: sum, command: ./sum}
  - {name: summary, command: ./summary}
  - {name: torch, command: ./torch, rename: product, variant: torch}
  - {name: product, op: matmul, params: {m: 8, n: 8, k: 8}}
`)
	require.NoError(t, err)
	for _, c := range []struct {
		glob     string
		variants []string
		want     []string
	}{
		{"sum", nil, []string{"sum"}},
		{"sum*", nil, []string{"sum*"}},
		{"sum/64", nil, []string{"sum", "torch"}},
		{"sum/64", []string{"default"}, []string{"sum"}},
		{"su*/64", []string{"default"}, []string{"sum", "summary"}},
		{"product", nil, []string{"product"}},
		{"product", []string{"torch"}, []string{"torch"}},
	} {
		filter, err := suite.Producing(c.glob, Filter{Variants: c.variants})
		require.NoError(t, err)
		require.Equal(t, Filter{Cases: c.want, Variants: c.variants}, filter, c.glob)
	}
	_, err = suite.Producing("su", Filter{Variants: []string{"default"}})
	require.ErrorContains(t, err, `case "su" matches nothing; the choices are sum, summary`)
}
