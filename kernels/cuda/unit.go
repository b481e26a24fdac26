package cuda

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/cubin"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

//go:embed probe.cuh
var probeHeader string

// The unit's own name, the name under which the compiler sees its entries, and the symbols that describe entry number i.
const (
	unitFile, entryFile = "kfarm-unit.cu", "kfarm-entry"
	signatureSymbol     = "kfarm_signature_%d"
	kernelSymbol        = "kfarm_kernel_%d"
	hostSymbol          = "kfarm_host_%d"
)

// cudaTypes gives KFARM_DTYPE for each type, and the header that it needs. Quantized blocks are bytes.
var cudaTypes = map[tensor.DType]struct{ name, header string }{
	tensor.F64: {name: "double"}, tensor.F32: {name: "float"},
	tensor.F16: {"__half", "cuda_fp16.h"}, tensor.BF16: {"__nv_bfloat16", "cuda_bf16.h"},
	tensor.F8E4M3: {"__nv_fp8_e4m3", "cuda_fp8.h"}, tensor.F8E5M2: {"__nv_fp8_e5m2", "cuda_fp8.h"},
	tensor.I8: {name: "signed char"}, tensor.I16: {name: "short"}, tensor.I32: {name: "int"}, tensor.I64: {name: "long long"},
	tensor.U16: {name: "unsigned short"}, tensor.U32: {name: "unsigned"}, tensor.U64: {name: "unsigned long long"}, tensor.Bool: {name: "bool"},
}

// unit is a program as one file for the compiler, so that its sources can share templates and __device__ functions.
type unit struct {
	*backend.Program
	// dir is Dir in full.
	dir string
	// files has each source by its full path, and texts has them all. NVRTC would stumble on a byte-order mark.
	files map[string]string
	texts string
}

func newUnit(p *backend.Program) (u unit, err error) {
	u.Program, u.files = p, map[string]string{}
	if u.dir, err = filepath.Abs(p.Dir); err != nil {
		return u, err
	}
	for _, source := range p.Sources {
		text, err := os.ReadFile(filepath.Join(u.dir, source))
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return u, backend.Unbuilt("%s: %w", source, failure.Err)
		}
		u.files[filepath.Join(u.dir, source)] = strings.TrimPrefix(string(text), "\ufeff")
		u.texts += string(text) + "\n"
	}
	return u, nil
}

func isHostCall(l backend.Launch) bool { return l.Grid[0] == 0 }

func (u unit) callsHost() bool { return slices.ContainsFunc(u.Launches, isHostCall) }

// text has the sources under dir. Macros are written out, since nvcc would pass them through a shell and split them at commas.
func (u unit) text(dir string) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	if u.DType != "" {
		dtype, known := cudaTypes[u.DType]
		if !known {
			dtype.name = "unsigned char"
		}
		// The header is slow to compile, and takes names such as half that a source may want for itself.
		named := slices.ContainsFunc(u.Launches, func(l backend.Launch) bool { return strings.Contains(l.Entry, "KFARM_DTYPE") })
		if dtype.header != "" && (named || strings.Contains(fmt.Sprint(u.texts, u.Macros()), "KFARM_DTYPE")) {
			line("#include <%s>", dtype.header)
		}
		line("#define KFARM_DTYPE %s", dtype.name)
	}
	if u.callsHost() {
		line("#define KFARM_HOST_ENTRIES")
	}
	if u.DType != "" || u.Launches != nil {
		line("%s", probeHeader)
	}
	// A define that the sources use as a template's parameter would wreck that template, so it is for the entries alone.
	var late []string
	for _, macro := range u.Macros() {
		name, value, _ := strings.Cut(macro, "=")
		definition := fmt.Sprintf("#define %s %s", name, value)
		if regexp.MustCompile(`template\s*<[^;{}()<>]*\w\s+` + regexp.QuoteMeta(name) + `\s*[,>=]`).MatchString(u.texts) {
			late = append(late, definition)
		} else {
			line("%s", definition)
		}
	}
	for _, source := range u.Sources {
		line(`#include "%s"`, filepath.Join(dir, source))
	}
	line("%s", strings.Join(late, "\n"))
	for i, l := range u.Launches {
		entry := strings.Join(strings.Fields(l.Entry), " ")
		probe := fmt.Sprintf("__device__ auto "+signatureSymbol+" = kfarm_describe((decltype(&%s))nullptr); ", i, entry)
		if isHostCall(l) {
			probe += fmt.Sprintf("const char* "+hostSymbol+"(void** kfarm_values) { return kfarm_call(&%s, kfarm_values); }", i, entry)
		} else {
			probe += fmt.Sprintf("KFARM_NAME("+kernelSymbol+", &%s)", i, entry)
		}
		line("#line %d %q\nextern \"C\" { %s }", i+1, entryFile, probe)
	}
	return text.String()
}

// kernels lists the entries that have a grid.
func (u unit) kernels() (entries []string) {
	for _, l := range u.Launches {
		if !isHostCall(l) && !slices.Contains(entries, l.Entry) {
			entries = append(entries, l.Entry)
		}
	}
	return entries
}

// flags puts the defaults before the user's own, leaving out those that the user replaces.
func (u unit) flags(architecture string, includes ...string) []string {
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(u.Flags, func(flag string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), prefix) })
		})
	}
	flags := []string{"-I" + u.dir}
	if !has("arch", "gpu-architecture", "gencode", "generate-code") {
		flags = append(flags, architecture)
	}
	if !has("std") {
		flags = append(flags, "-std=c++17")
	}
	if u.Launches != nil && !has("lineinfo", "generate-line-info", "G", "device-debug") {
		flags = append(flags, "-lineinfo")
	}
	for _, dir := range slices.Concat(u.Include, includes) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(u.dir, dir)
		}
		flags = append(flags, "-I"+dir)
	}
	return append(flags, u.Flags...)
}

var (
	// NVIDIA's front end writes file(line), where editors and other compilers have file:line.
	frontEndPlace = regexp.MustCompile(`(?m)^(\S[^\n]*?)\((\d+)\): ((?:catastrophic )?error|warning|note|remark)`)
	errorLine     = regexp.MustCompile(`(?m)^\S.*\b(error|fatal)\b.*$`)
	entryError    = regexp.MustCompile(`^` + entryFile + `:(\d+):(?:\d+:)? error: (.*)`)
	// templateKernel finds what a cubin cannot list, since only instances are compiled.
	templateKernel = regexp.MustCompile(`template\s*<[^;{}]*?__global__[^;{}]*?\bvoid\s+(?:__launch_bounds__\s*\([^;{}]*?\)\s*)?(\w+)\s*\(`)
)

// tidy gives a log the user's own paths.
func (u unit) tidy(log string) string {
	log = strings.ReplaceAll(strings.TrimSpace(log), u.dir+"/", "")
	return frontEndPlace.ReplaceAllString(log, "$1:$2: $3")
}

// fromFirstError drops the warnings that would push the first error out of a short message.
func fromFirstError(log string) string {
	if at := errorLine.FindStringIndex(log); at != nil {
		return log[at[0]:]
	}
	return log
}

// known says which kernels a source has.
func (u unit) known(code *cubin.File) string {
	var names []string
	for _, symbol := range code.Kernels() {
		names = append(names, readable(symbol))
	}
	for _, match := range templateKernel.FindAllStringSubmatch(u.texts, -1) {
		names = append(names, match[1]+"<...>")
	}
	if slices.Sort(names); names == nil {
		return "it has no __global__ function"
	}
	return "its kernels are " + strings.Join(slices.Compact(names), ", ")
}

// readable is the name in the source of a symbol.
func readable(symbol string) string { return demangle.Filter(symbol, demangle.NoParams) }
