package starter_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/suite/starter"
)

func TestAStartForCRunsAsItIsAndCatchesALaterMistake(t *testing.T) {
	testenv.Tool(t, "cc")
	for name, c := range map[string]struct{ source, right, wrong string }{
		"softmax.c": {kerneltest.Example(t, "softmax")["softmax.c"], "y[i] /= sum", "y[i] /= sum + 1"},
		"matmul.c":  {kerneltest.Example(t, "matmul")["matmul.c"], "= sum;", "= -sum;"},
		"saxpy.c": {`static void helper(float *x) {}
void saxpy(int n, float a, float *x, float *y) { for (int i = 0; i < n; i++) y[i] = a * x[i] + y[i]; }`, "+ y[i]", "- y[i]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start, err := starter.From("p", name, c.source)
			require.NoError(t, err)
			for source, want := range map[string]job.Status{c.source: job.OK, strings.Replace(c.source, c.right, c.wrong, 1): job.Incorrect} {
				files := map[string]string{suite.DefaultFile: start.Suite, name: source, "reference.c": start.Reference}
				result := kerneltest.Run(t, cpu.Backend, protocol.Config{}, files)[0]
				require.Equal(t, want, result.Status, "%s\n%s", result.Reason, start.Suite)
			}
		})
	}
}

func TestAStartForOtherLanguagesIsValid(t *testing.T) {
	example := kerneltest.Example(t, "softmax")
	example["model.py"] = "class Model: pass\ndef get_inputs(): pass\n"
	for file, want := range map[string]string{
		"softmax.cu": "grid: [rows]", "softmax.metal": "args: [x, y, cols]", "softmax_torch.py": "framework: torch", "model.py": "entry: Model}",
	} {
		start, err := starter.From("p", file, example[file])
		require.NoError(t, err)
		require.Contains(t, start.Suite, want)
		_, err = suite.Parse(file, start.Suite)
		require.NoError(t, err, start.Suite)
	}
	_, err := starter.From("p", "empty.c", "int main() {}")
	require.ErrorContains(t, err, "found no kernel")
}

func TestEntriesAndArgumentsAreCheckedWithoutADevice(t *testing.T) {
	dir, example := t.TempDir(), kerneltest.Example(t, "softmax")
	for name, content := range example {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	for edit, want := range map[[2]string]string{
		{"", ""}: "",
		{"softmax.metal, entry: softmax", "softmax.metal, entry: softmin"}:                    "softmax.metal has no entry softmin (it has: softmax)",
		{"softmax.cu, entry: softmax, args: [x, y,", "softmax.cu, entry: softmax, args: [x,"}: "softmax in softmax.cu takes 3 arguments, and args has 2",
		{"rows, cols]}\nbenchmarks", "rows]}\nbenchmarks"}:                                    "softmax in reference.c takes 4 arguments",
	} {
		parsed, err := suite.Parse("suite", strings.Replace(example[suite.DefaultFile], edit[0], edit[1], 1))
		require.NoError(t, err)
		parsed.Path = filepath.Join(dir, suite.DefaultFile)
		if err := starter.CheckEntries(parsed); want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func TestCompileFindsMistakesAndRunsNothing(t *testing.T) {
	testenv.Tool(t, "cc")
	const right = "void softmax(const float *x, float *y, int rows, int cols) {}\n"
	for _, c := range []struct{ file, source, keys, want string }{
		{"softmax.c", right + "#include <fcntl.h>\n__attribute__((constructor)) void f(void) { creat(\"ran\", 0644); }", "", ""},
		{"softmax.c", right + "int x = ;", "", "softmax.c:2:"},
		{"softmax.c", "void softmax(const double *x, float *y, int rows, int cols) {}", "", "x holds f32, and the parameter is double"},
		{"reference.c", right, "", "a reference gets x as double*"},
		{"softmax.c", "#include <only_on_the_farm.h>\n" + right, "", ""},
		{"softmax.c", right, "flags: [-wrapper, 'touch,ran,--'],", ""},
	} {
		dir, files := t.TempDir(), kerneltest.Example(t, "softmax")
		files[c.file] = c.source
		for name, content := range files {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		}
		s, err := suite.Parse(suite.DefaultFile, strings.Replace(files[suite.DefaultFile], "plain: {", "plain: {"+c.keys, 1))
		require.NoError(t, err)
		s.Path = filepath.Join(dir, suite.DefaultFile)
		if err := starter.Compile(s); c.want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, c.want)
		}
		require.NoFileExists(t, filepath.Join(dir, "ran"))
	}
}
