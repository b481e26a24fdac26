// Package testenv finds what tests need from outside the repository, such as a compiler, and skips or fails a test that
// lacks it. It also makes scratch git repositories.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tool returns the path of the first of names on PATH. Without one the test
// skips, or fails under KFARM_REQUIRE_TOOLS=1.
func Tool(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, strings.Join(names, " or ")+" is not installed")
	return ""
}

// Missing skips a test for want of an optional tool, or fails it under KFARM_REQUIRE_TOOLS=1.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("KFARM_REQUIRE_TOOLS") == "1" {
		t.Fatal(why + ", and KFARM_REQUIRE_TOOLS=1")
	}
	t.Skip(why)
}

// Root is the repository's top directory.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Skip("the test needs the repository, and is running outside it")
	return ""
}
