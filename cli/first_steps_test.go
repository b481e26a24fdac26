package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestANewcomersMistakesAreAnsweredWithWhatToType(t *testing.T) {
	repo := testenv.NewRepo(t, t.TempDir())
	t.Chdir(repo.Dir)
	t.Setenv("KFARM_DATA_DIR", filepath.Join(t.TempDir(), "data"))
	refusal := func(line string) error {
		root := newRoot(&globals{})
		root.SetArgs(strings.Fields(line))
		return root.ExecuteContext(t.Context())
	}
	require.ErrorContains(t, refusal("bench"), "kfarm bench SUITE|FILE")
	require.ErrorContains(t, refusal("diff main"), "kfarm diff BASE HEAD")
	require.ErrorContains(t, refusal("runs 6"), "kfarm runs show")
	require.ErrorContains(t, refusal("compare kfarm.yaml"), "this branch has none yet")

	require.NoError(t, os.WriteFile("twice.c", []byte("void twice(float *x) { *x *= 2; }\n"), 0o644))
	repo.Git("add", "twice.c")
	repo.Git("commit", "--message", "Add a kernel")
	for _, command := range []string{"bench", "run", "compare", "validate"} {
		require.ErrorContains(t, refusal(command+" twice.c"), `"kfarm init twice.c"`, command)
	}
}
