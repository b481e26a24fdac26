package formula

import (
	"testing"

	"github.com/stretchr/testify/require"
)

var values = Values{"n": 8, "in": 3, "len": 2, "min": 5, "eps": 1.0, "causal": true, "layout": "packed"}

func TestArithmetic(t *testing.T) {
	for text, want := range map[string]float64{
		"2*n*n + 1": 129, "n*(n+1)/2": 36, "1/2": 0.5, "5*n*log2(n) - 1e2": 20, "pow(n, 2) + max(n, min(1, 2))": 72,
		"2*in*len": 12, "in": 3, "min(min, n, 7)": 5, "cdiv(n, 3) + n % 3": 5, "-n ** 2": -64, "causal ? n : 1": 8,
		"4000000000*4000000000*4": 6.4e19, "0x10 + .5": 16.5,
	} {
		got, err := Number(text, values)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "n^2", "2n", "m", "pow(n)", "os.Exit(1)", `"8"`, "n // 2", "1/0", "1..n", "n > 1", "repeat('a', 9)", "$env"} {
		_, err := Number(text, values)
		require.Error(t, err, text)
	}
}

func TestConditions(t *testing.T) {
	for text, want := range map[string]bool{
		"n*in <= 24 && n % 4 == 0": true, "n > 8 or not causal": false, "in in [1, 3]": true, "n not in [8]": false,
		"layout == 'packed' and (n < 9)": true, "1 < in < 3": false,
	} {
		f, err := Parse(text)
		require.NoError(t, err, text)
		got, err := f.Holds(values)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
}

func TestACountIsWholeAndAFractionIsKnownByItsForm(t *testing.T) {
	_, err := Count("n/3", values, 1)
	require.ErrorContains(t, err, "cdiv")
	_, err = Count("n-8", values, 1)
	require.ErrorContains(t, err, "from 1")
	for text, want := range map[string]bool{"n/2": false, "2.0": true, "eps": true, "1/sqrt(1)": true} {
		f, err := Parse(text)
		require.NoError(t, err)
		require.Equal(t, want, f.Fractional(values), text)
	}
}
