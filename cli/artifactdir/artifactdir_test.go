package artifactdir

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestFilesStayInsideAndApart(t *testing.T) {
	top, outside := t.TempDir(), t.TempDir()
	dir, err := Open(top)
	require.NoError(t, err)
	defer dir.Close()
	save := func(name, file, content string) (string, error) {
		a := api.Artifact{Machine: "..", ID: job.ID{Name: name, Variant: "v", DType: "f32", Backend: "cpu"}}
		a.File, a.SHA256 = file, fmt.Sprintf("%x", sha256.Sum256([]byte("x")))
		path, err := dir.Save(a, strings.NewReader(content))
		return strings.TrimPrefix(path, top), err
	}
	for _, c := range [][2]string{{"a/b", "/_./a_b_v_f32_cpu/d/f"}, {"A b", "/_./A_b_v_f32_cpu_2/d/f"}, {"a/b", "/_./a_b_v_f32_cpu/d/f"}} {
		path, err := save(c[0], "d/f", "x")
		require.NoError(t, err)
		require.Equal(t, c[1], path)
	}
	require.NoError(t, os.Symlink(outside, filepath.Join(top, "_./a_b_v_f32_cpu/link")))
	for _, file := range []string{"../../../f", "/f", "link/f", "a\x1bb"} {
		_, err := save("a/b", file, "x")
		require.Error(t, err, file)
	}
	require.NoFileExists(t, filepath.Join(outside, "f"))
	_, err = save("a/b", "damaged", "y")
	require.ErrorContains(t, err, "does not match")
	require.NoFileExists(t, filepath.Join(top, "_./a_b_v_f32_cpu/damaged"))
}
