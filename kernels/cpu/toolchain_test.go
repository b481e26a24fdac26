package cpu

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func runTool(t *testing.T, dir string, env []string, name string, args ...string) string {
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// cpuDir is this package's source. The tests that need it start other programs, and are not short.
func cpuDir(t *testing.T) string {
	if testing.Short() {
		t.Skip("runs the toolchain")
	}
	return filepath.Join(testenv.Root(t), "kernels", "cpu")
}

func TestGeneratedFilesAreUpToDate(t *testing.T) {
	gen := filepath.Join(cpuDir(t), "gen")
	testenv.Tool(t, "aarch64-linux-gnu-as", "clang")
	commands, err := filepath.Glob(filepath.Join(gen, "*", "main.go"))
	require.NoError(t, err)
	require.NotEmpty(t, commands)
	// Reading the sources makes the test cache notice a change in that other module.
	sources, err := filepath.Glob(filepath.Join(gen, "*", "*.go"))
	require.NoError(t, err)
	for _, source := range sources {
		require.FileExists(t, source)
	}
	for _, command := range commands {
		runTool(t, gen, nil, testenv.Tool(t, "go"), "run", filepath.Dir(command), "-check")
	}
}

func TestNEONPassesUnderEmulation(t *testing.T) {
	dir := cpuDir(t)
	if runtime.GOARCH == "arm64" || runtime.GOOS != "linux" {
		t.Skip("needs Linux on a CPU without NEON")
	}
	qemu := testenv.Tool(t, "qemu-aarch64", "qemu-aarch64-static")
	// Emulation is slow, so it is spent only on packages with assembly, and not on their portable path.
	assembly, err := filepath.Glob(filepath.Join(dir, "*", "*_arm64.s"))
	require.NoError(t, err)
	args := []string{"test", "-short", "-v", "-skip", "/portable", "-exec", qemu, "."}
	for _, file := range assembly {
		args = append(args, filepath.Dir(file))
	}
	output := runTool(t, dir, []string{"GOARCH=arm64", "CGO_ENABLED=0", "GOFLAGS="}, testenv.Tool(t, "go"), slices.Compact(args)...)
	require.Contains(t, output, "--- PASS: TestConformance/neon ")
}

var (
	encodedWord  = regexp.MustCompile(`WORD \$0x([0-9a-f]{8}) // (\w+)`)
	disassembled = regexp.MustCompile(`(?m)^ *[0-9a-f]+:\t([0-9a-f]{8}) \t(\S+)`)
	// macOS clears x18 at any moment; Go keeps its own state in x27 and x28.
	reservedRegister = regexp.MustCompile(`\b[xwR](18|27|28)\b`)
)

func TestNEONWordsDisassembleAsTheirCommentsSayAndSpareReservedRegisters(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(cpuDir(t), "*", "*_gen_arm64.s"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	objdump := testenv.Tool(t, "aarch64-linux-gnu-objdump")
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NotRegexp(t, reservedRegister, string(source), file)
		words := encodedWord.FindAllStringSubmatch(string(source), -1)
		var code []byte
		for _, word := range words {
			value, err := strconv.ParseUint(word[1], 16, 32)
			require.NoError(t, err)
			code = binary.LittleEndian.AppendUint32(code, uint32(value))
		}
		binaryFile := filepath.Join(t.TempDir(), "words")
		require.NoError(t, os.WriteFile(binaryFile, code, 0o600))
		lines := disassembled.FindAllStringSubmatch(runTool(t, "", nil, objdump, "-D", "-b", "binary", "-m", "aarch64", binaryFile), -1)
		require.Len(t, lines, len(words), file)
		// The assembler picks the unscaled form of a load or store where the offset needs it.
		scaled := strings.NewReplacer("ldur", "ldr", "stur", "str", "prfum", "prfm")
		for i, line := range lines {
			require.Equal(t, scaled.Replace(words[i][2]), scaled.Replace(line[2]), "%s: %s", file, words[i][0])
		}
	}
}
