package registry

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/kernels"
)

func TestEveryDescribedBackEndIsLinked(t *testing.T) {
	var linked []string
	for _, b := range Backends() {
		linked = append(linked, b.Name)
	}
	require.ElementsMatch(t, kernels.Names(), linked)
}
