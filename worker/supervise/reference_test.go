package supervise

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func TestAReferencesCodeCountsAndItsCommentsDoNot(t *testing.T) {
	digest := func(name, source string) string {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(source), 0o644))
		return referenceDigest(dir, job.Spec{Operation: &job.Operation{Files: []string{name}}, Workspace: &job.Workspace{}})
	}
	require.Equal(t, digest("r.c", "y = x*2;\n"), digest("r.c", "\uFEFF// Twice.\r\ny = x * 2; /* Done. */"))
	require.NotEqual(t, digest("r.c", "y = x*2;"), digest("r.c", "y = x*3;"))
	require.Equal(t, digest("r.py", "y = x // 2"), digest("r.py", "\"\"\"Half.\"\"\"\ny = x // 2  # Down."))
	require.NotEqual(t, digest("r.py", "y = x // 2"), digest("r.py", "y = x // 3"))
}
