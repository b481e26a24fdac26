package formula

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEvaluate(t *testing.T) {
	value := func(name string) (float64, error) {
		if name == "n" {
			return 8, nil
		}
		return 0, errors.New("unknown")
	}
	for text, want := range map[string]float64{"2*n*n + 1": 129, "n*(n+1)/2": 36, "1/2": 0.5, "5*n*log2(n) - 1e2": 20, "pow(n, 2) + max(n, min(1, 2))": 72} {
		got, err := Evaluate(text, value)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "n^2", "2n", "m", "pow(n)", "os.Exit(1)", `"8"`} {
		_, err := Evaluate(text, value)
		require.Error(t, err, text)
	}
}
