package labels

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSelector(t *testing.T) {
	labels, backends := map[string]string{"chip": "Apple M3 Max", "rack": ""}, []string{"cpu", "metal"}
	for text, matches := range map[string]bool{
		"": true, "chip=Apple M3 Max": true, " chip == Apple M3 Max , rack": true, "chip=Apple M3": false,
		"chip!=Apple M1": true, "floor!=2": true, "floor=": false, "!floor": true, "!rack": false,
		"backend=metal": true, "backend=cuda": false, "backend!=cuda,chip": true, "backend=metal,floor": false,
	} {
		selector, err := ParseSelector(text)
		require.NoError(t, err, text)
		require.Equal(t, matches, selector.Matches(labels, backends), text)
	}
	for _, text := range []string{"=x", "a=b,", "a b", "!a=b", "a=\x00"} {
		_, err := ParseSelector(text)
		require.ErrorContains(t, err, "the forms are", text)
	}
}
