package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

func TestImportDryRun(t *testing.T) {
	h := farmtest.NewHost(t)
	timings := h.WriteFile("go.txt", "BenchmarkCopy-8 \t 100\t 2000 ns/op\t 500 MB/s\n")
	failure := h.WriteFile("failed.jsonl", `{"name": "scan\u001b[2J", "status": "crashed", "seconds": 0}`)

	document := farmtest.JSON[struct {
		Verdict string
		Results []map[string]any
	}](h, 0, "import", timings, "--dry-run")
	assert.Equal(t, "pass", document.Verdict)
	require.Equal(t, []map[string]any{
		{"name": "BenchmarkCopy-8", "status": "ok", "seconds": 2e-6, "tflops": nil, "gbps": 0.5, "format": "go-bench"},
	}, document.Results)

	h.Run("import", "--dry-run", timings, failure).Expect(3, "2.00 µs", `scan\x1b[2J`, "incorrect: 1 ok, 1 failed")
	h.Run("import", "--dry-run", h.WriteFile("skipped.jsonl", `{"name": "a", "status": "skipped"}`)).Expect(4, "incomplete")
	h.Run("import", "--dry-run", h.WriteFile("table.txt", "gemm 1.5\n"), "--pattern", `(?P<name>\w+) (?P<ms>\S+)`).Expect(0, "1.50 ms")
	h.Run("import", "--dry-run", timings, h.WriteFile("empty.txt", "")).Expect(2, "empty.txt", "the input is empty")
	h.Run("import", "--dry-run", "absent.json").Expect(2, "absent.json", "no such file")
	h.Run("import", "--dry-run", timings, "--format", "jmh").Expect(2, "must be one of")
	assert.NoDirExists(t, h.DataDir, "a dry run starts no farm")
}
