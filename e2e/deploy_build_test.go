package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestBuildScriptStampsAndSums(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	h.Program = filepath.Join(testenv.Root(t), "scripts", "build.sh")
	h.Run("windows/amd64").Expect(2, "windows/amd64 is no edition or platform")
	h.Run("-v", "1 -X a=b").Expect(2, "must be letters")
	h.Run("-o").Expect(2, "needs a directory")

	platform := runtime.GOOS + "/" + runtime.GOARCH
	dir := h.Must("-o", "out put", "-v", "v1.2.3", "slim", platform)
	require.Equal(t, "out put", filepath.Base(dir))
	name := "kfarm-slim-" + runtime.GOOS + "-" + runtime.GOARCH
	program, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	sums, err := os.ReadFile(filepath.Join(dir, "SHA256SUMS"))
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf("%x  %s\n", sha256.Sum256(program), name), string(sums))

	h.Program = filepath.Join(dir, name)
	h.Run("version").Expect(0, "kfarm v1.2.3 (slim, "+platform)
}
