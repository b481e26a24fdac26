package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestProgramsThatOnlyPrint(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("m")
	speedups := func(suite string) []map[string]any {
		return f.SQL("select name, variant, round(speedup::numeric, 2)::float8 as speedup from variant_speedups where speedup > 1 and suite = '" + suite + "' order by name")
	}

	f.WorkDir = filepath.Join(testenv.Root(t), "examples", "printed")
	f.Run("run", "kfarm.yaml", "--files", ".").Expect(0, "pass: 12 ok")
	require.Equal(t, []map[string]any{
		{"name": "sections/feed-forward", "variant": "device", "speedup": 1.89},
		{"name": "sections/projection", "variant": "device", "speedup": 1.5},
		{"name": "table/large/forward", "variant": "matrix", "speedup": 5.0},
		{"name": "table/small/forward", "variant": "matrix", "speedup": 4.0},
	}, speedups("printed"))
	require.Equal(t, 1, f.Count("tflops_history where name = 'cycles/L256-c2' and cycles = 185000 and abs(seconds / 100e-6 - 1) < 1e-9 and round(tflops * 100) = 268"))
	f.Run("run", "kfarm.yaml", "--files", ".", "--variant", "matrix", "--variant", "device").Expect(0, "pass: 4 ok")
	f.Run("run", "kfarm.yaml", "--files", ".", "--variant", "matirx").Expect(4, "it has default f32, matrix f32, plain f32")

	f.Run("import", "sections.txt", "--section", `^--- (.+) ---$`, "--pattern", `^  (?P<variant>host): +(?P<time>\d+ us)`, "--pattern", `^  (?P<variant>device): +(?P<us>\d+)`).
		Expect(0, "stored 4 results")
	require.Len(t, speedups("imported"), 2)
	cycles := []string{"import", "cycles.txt", "--suite", "cycles", "--pattern", `^cycles (?P<cycles>\d+) for (?P<name>.*)`}
	f.Run(cycles...).Expect(0, "CYCLES", "185000")
	f.Run(append(cycles, "--clock-mhz", "1850", "--json")...).Expect(0, `"seconds": 0.0001,`, `"cycles": 185000`)
	require.Equal(t, 4, f.Count("tflops_history where suite = 'cycles' and cycles > 0"))

	f.WorkDir = t.TempDir()
	testenv.NewRepo(t, f.WorkDir).Commit(map[string]string{"kfarm.yaml": `
suite: matrix
benchmarks:
  - {name: gemm, matrix: {impl: [a, aaa], t: [f16]}, variant: $impl, dtype: $t, command: 'echo name,ms; echo square,${#impl}'}
`})
	f.Run("run", "kfarm.yaml").Expect(0, "pass: 2 ok")
	require.Equal(t, []map[string]any{{"name": "gemm/square", "variant": "a", "speedup": 3.0}}, speedups("matrix"))
	f.Run("run", "kfarm.yaml", "--variant", "aaa", "--dtype", "f16").Expect(0, "pass: 1 ok")
}

func TestAnImportTakesItsHarnessesOrigin(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	google := f.WriteFile("google.json", `{"context": {"date": "2024-03-01T12:00:00+00:00", "host_name": "lab-7.example", "num_cpus": 2},
		"benchmarks": [{"name": "BM_copy", "run_type": "iteration", "iterations": 10, "real_time": 5, "cpu_time": 5, "time_unit": "us"}]}`)
	f.Run("import", google).Expect(0, "stored 1 result;")
	f.Run("import", google).Expect(0, "stored 0 results")
	f.Run("import", google, "--machine", "other", "--date", "2024-04-01").Expect(0, "stored 1 result;")
	f.Run("import", f.WriteFile("rows.csv", "name,TFLOPS,host,date\ngemm,150,row,2024-05-01\n"), "--machine", "other", "--date", "2024-04-01").Expect(0, "150")
	require.Equal(t, []map[string]any{
		{"machine": "lab-7", "month": 3.0, "tflops": nil}, {"machine": "other", "month": 4.0, "tflops": nil}, {"machine": "row", "month": 5.0, "tflops": 150.0},
	}, f.SQL("select machine, extract(month from measured_at + interval '1 day')::float8 as month, tflops from tflops_history order by measured_at"))

	f.Run("import", google, "--date", "2999-01-01").Expect(0, "dated in the future")
}
