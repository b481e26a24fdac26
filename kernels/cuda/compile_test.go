package cuda

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/nvrtc"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
)

// edited returns the kernels' sources with one piece of text replaced, or nil if the file lacks it.
func edited(file, old, replacement string) fs.FS {
	texts, err := (&compiler{files: embedded}).readFiles()
	if err != nil || !strings.Contains(texts[file], old) {
		return nil
	}
	texts[file] = strings.Replace(texts[file], old, replacement, 1)
	files := fstest.MapFS{}
	for name, text := range texts {
		files["src/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func TestCache(t *testing.T) {
	s := newStandIn(t)
	compilations := func(arrange func(d *device)) int {
		d := s.open(nil)
		arrange(d)
		s.set("compilations", 0)
		result := measure.Run(smallProduct(t), d, measure.Options{})
		require.Equal(t, job.OK, result.Status, result.Reason)
		return s.get("compilations")
	}
	nothing := func(*device) {}
	assert.Equal(t, 1, compilations(nothing), "the first job")
	assert.Equal(t, 0, compilations(nothing), "the second job")

	for _, file := range []string{cubinFile, aboutFile, "common.cuh"} {
		cached, err := filepath.Glob(filepath.Join(s.cacheDir, "cuda", "*", file))
		require.NoError(t, err)
		require.Len(t, cached, 1)
		require.NoError(t, os.Truncate(cached[0], 40))
		assert.Equal(t, oneIf(file != "common.cuh"), compilations(nothing), "a damaged %s", file)
		assert.Equal(t, 0, compilations(nothing), "the mended %s", file)
		mended, err := os.Stat(cached[0])
		require.NoError(t, err)
		assert.Greater(t, mended.Size(), int64(40))
	}

	assert.Equal(t, 1, compilations(func(d *device) { d.compiler.files = edited("common.cuh", "WARP = 32", "WARP = 0x20") }), "an edited header")
	assert.Equal(t, 1, compilations(func(d *device) { d.compiler.cacheDir = "" }), "no cache")
	s.set("nvrtc_minor", 1)
	assert.Equal(t, 1, compilations(nothing), "a new compiler")
	s.set("major", 8)
	assert.Equal(t, 1, compilations(nothing), "another GPU")
}

func TestCompileErrorCarriesTheLog(t *testing.T) {
	s := newStandIn(t)
	s.fail("nvrtcCompileProgram", 6)
	reason := measure.Run(smallProduct(t), s.open(nil), measure.Options{}).Reason
	assert.Equal(t, "the build failed: kernel.cu:1: error: planted", reason)
}

func realNVRTC(t *testing.T) *nvrtc.Compiler {
	t.Helper()
	library, err := nvrtc.Open(options{}.toolkitDirs(), []string{"libnvrtc.so.13", "libnvrtc.so.12"})
	if err != nil {
		testenv.Missing(t, "NVRTC is not installed, or CUDA_HOME does not name it")
	}
	return library
}

// The real compiler needs no GPU. It also checks the host's sums of shared memory, and warns if it serialises wgmma.
func TestKernelsCompileWithoutWarnings(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling takes half a minute")
	}
	s := newStandIn(t)
	library := realNVRTC(t)
	var err error
	const heads = `{"batch": 40, "heads": 4, "kv_heads": 2, "causal": true, `
	specs := []job.Spec{
		newSpec(t, "attention-backward", backend.Tuned, "f16", heads+`"seq": 333, "head_dim": 64}`),
		newSpec(t, "attention-backward", backend.Tuned, "f16", heads+`"seq": 512, "head_dim": 128}`),
		newSpec(t, "attention-forward", backend.Tuned, "f16", heads+`"seq": 128, "head_dim": 64}`),
		newSpec(t, "attention-backward", backend.Tuned, "f32", heads+`"seq": 37, "head_dim": 320}`),
		newSpec(t, "attention-forward", backend.Vanilla, "f16", heads+`"seq": 11, "head_dim": 7}`),
		newSpec(t, "attention-forward", backend.Scalar, "f32", heads+`"seq": 11, "head_dim": 7}`),
		newSpec(t, "matmul", backend.Scalar, "f32", `{"m": 1, "n": 1, "k": 1}`),
		newSpec(t, "matmul", backend.Tuned, "f32", `{"m": 6, "n": 9, "k": 2560}`),
		newSpec(t, "matmul", backend.Tuned, "f32", `{"m": 60, "n": 9, "k": 9}`),
		newSpec(t, "attention-backward", backend.Tuned, "bf16", heads+`"seq": 300, "kv_seq": 333, "head_dim": 256}`),
		newSpec(t, "attention-backward", backend.Tuned, "bf16", `{"batch": 1, "heads": 8, "kv_heads": 1, "seq": 3000, "head_dim": 80}`),
		newSpec(t, "attention-forward", backend.Tuned, "bf16", heads+`"seq": 1, "kv_seq": 999, "head_dim": 128}`),
		newSpec(t, "matmul", backend.Tuned, "bf16", `{"m": 16, "n": 4096, "k": 4096}`),
		newSpec(t, "matmul", backend.Tuned, "f16", `{"m": 4096, "n": 4096, "k": 512}`),
		newSpec(t, "attention-forward", backend.Tuned, "f32", `{"batch": 1, "heads": 2, "seq": 1, "kv_seq": 999, "head_dim": 50}`),
		newSpec(t, "decode-token", backend.Tuned, "f32", smallModel),
		newSpec(t, "decode-token", backend.Tuned, "f32", wholeTileModel),
		newSpec(t, "decode-ffn", backend.Tuned, "f32", wholeTileModel),
	}
	for major, shared := range map[int]int{8: leastSharedBytes, 9: 227 << 10} {
		s.set("major", major)
		s.set("shared_per_block", shared)
		d := s.open(nil)
		d.compiler.library = library
		d.compiler.warn = func(p *backend.Program, log string) { t.Errorf("%s %s for sm_%d0: %s", p.Sources, p.Flags, major, log) }
		for _, spec := range slices.Concat(specs, suiteJobs(t, "ceilings")) {
			p := writeProgram(t, d, spec)
			for _, step := range slices.Concat(p.setUp, p.steps) {
				if l, ok := step.(launch); ok {
					_, err = d.builtIn(l.source)
				} else {
					_, err = d.compile(step.(call).shared.Program)
				}
				require.NoError(t, err)
			}
		}
	}
}
