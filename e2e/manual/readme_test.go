package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// A test runs the tutorial, so an example that is taken from there works.
func TestTheReadmesExampleIsTheTutorials(t *testing.T) {
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
		require.NoError(t, err)
		return string(content)
	}
	tutorial := read("docs/tutorial.md")
	blocks := regexp.MustCompile("(?s)```(?:yaml|console)\n(.*?)```").FindAllStringSubmatch(read("README.md"), -1)
	require.Len(t, blocks, 2)
	for _, block := range blocks {
		for line := range strings.SplitSeq(block[1], "\n") {
			if line != "…" {
				require.Contains(t, tutorial, strings.TrimPrefix(line, "$ "))
			}
		}
	}
}
