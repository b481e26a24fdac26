package phrase

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestList(t *testing.T) {
	require.Empty(t, List(nil, 2))
	require.Equal(t, "a, b", List([]string{"a", "b"}, 2))
	require.Equal(t, "a, b and 2 more", List([]string{"a", "b", "c", "d"}, 2))
}
