package ipu

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/native"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

//go:embed src
var builtinSource embed.FS

// elementTypes are those that runner/loaded.cpp knows.
var elementTypes = []tensor.DType{tensor.F32, tensor.F16, tensor.I32, tensor.U32, tensor.I16, tensor.U16, tensor.I8, tensor.U8, tensor.Bool}

// Load implements backend.Device.
func (d *device) Load(task backend.Task) (backend.Plan, error) {
	if short := task.Tensors.Size() - d.usable[0].memoryBytes(); short > 0 {
		return backend.Plan{}, tooLarge(float64(short))
	}
	g, err := loadedGraph(task.Program, task.Tensors.All(), true)
	return d.plan(task, g), err
}

// loadedGraph describes a program to runner/loaded.cpp. A user's inputs are read back too, to see that they are unchanged.
func loadedGraph(p *backend.Program, tensors []*tensor.Tensor, users bool) (graph, error) {
	g := graph{program: p, users: users, path: "poplar", dtype: p.DType}
	g.description = fields{"op": "loaded", "tensors": len(tensors), "launches": len(p.Launches)}
	for i, t := range tensors {
		if !slices.Contains(elementTypes, t.DType) {
			return g, backend.Unsupported("the IPU has no type for %s, which is %s", t.Name, t.DType)
		}
		// The prefix keeps a user's names apart from the runner's own.
		o, moves := operand{"tensor-" + t.Name, t, tensor.Span{Len: t.Len()}}, t.Role != tensor.Scratch
		if moves {
			g.operands = append(g.operands, o)
		}
		g.description.add(fmt.Sprint("tensors.", i), t.Name, fields{
			"dtype": t.DType, "shape": strings.Trim(fmt.Sprint(t.Dims), "[]"), "handle": o.name, "written": moves, "read": moves && g.exchanges(t),
		})
	}
	for i, l := range p.Launches {
		launch := fmt.Sprint("launches.", i)
		g.description.add(launch, l.Entry, fields{"args": len(l.Args)})
		for j, arg := range l.Args {
			if arg.Tensor != nil {
				arg.Value = float64(slices.Index(tensors, arg.Tensor))
			}
			g.description.add(fmt.Sprint(launch, ".args.", j), arg.Text, fields{"is_tensor": arg.Tensor != nil, "value": arg.Value})
		}
	}
	return g, nil
}

// add flattens a named thing into a request.
func (f fields) add(key, name string, members fields) {
	f[key] = name
	for member, value := range members {
		f[key+"."+member] = value
	}
}

var vertexHeader = regexp.MustCompile(`(?m)^\s*#\s*include\s*[<"]poplar/Vertex\.hpp`)

// sortSources parts what the host's compiler takes from the codelets, which Poplar compiles for the tiles.
func sortSources(p *backend.Program) (host, codelets []string, err error) {
	for _, source := range p.Sources {
		text, err := os.ReadFile(filepath.Join(p.Dir, source))
		switch {
		case err != nil:
			return nil, nil, backend.Unbuilt("%w", err)
		case slices.Contains([]string{".gp", ".S"}, filepath.Ext(source)) || vertexHeader.Match(text):
			codelets = append(codelets, source)
		default:
			host = append(host, source)
		}
	}
	if len(host) == 0 {
		return nil, nil, backend.Unbuilt("%s holds codelets, and no source builds a graph from them", p.Sources[0])
	}
	return host, codelets, nil
}

// compileProgram makes the library that the runner loads, and completes the graph's description.
func (k *kernel) compileProgram() error {
	p, s := k.graph.program, k.device.sdk
	if p == nil {
		return nil
	}
	host, codelets, err := sortSources(p)
	if err != nil {
		return err
	}
	definitions := []string{"-DKFARM_DTYPE=" + map[bool]string{false: "float", true: "half"}[p.DType == tensor.F16]}
	for _, macro := range p.Macros() {
		definitions = append(definitions, "-D"+macro)
	}
	for _, folder := range p.Include {
		definitions = append(definitions, "-I"+folder)
	}
	k.graph.description["codelets"], k.graph.description["codelet_flags"] = len(codelets), "-O3 "+strings.Join(definitions, " ")
	for i, file := range codelets {
		k.graph.description.add(fmt.Sprint("codelets.", i), file, nil)
	}

	// The callers follow the first source, so that an entry may be static or a template's instance.
	callers, _ := runnerSource.ReadFile("runner/entry.hpp") // It is embedded.
	callers = fmt.Appendf(nil, "#include %q\n%s", host[0], callers)
	for i, l := range p.Launches {
		callers = fmt.Appendf(callers, "#line 1 \"entry\"\nextern \"C\" void kfarm_entry_%d(kfarm::Call &call) { kfarm::callEntry(&%s, call); }\n", i, l.Entry)
	}
	if p.Compiler != "" {
		if s.compiler, err = findCompiler(p.Compiler); err != nil {
			return backend.NoTool("this machine lacks the compiler %s", p.Compiler)
		}
	}
	args := slices.Concat(s.compiler[1:], s.compileFlags(), []string{"-shared", "-fPIC", "-Wl,--no-undefined"}, definitions,
		[]string{"-x", "c++", "-", "-x", "none"}, host[1:], p.Flags, s.linkFlags())
	// The runner's path stands for the SDK and the machine's compiler.
	key := append([]string{k.runner, s.compiler[0], p.Content, string(callers)}, args...)
	const library = "kernel.so"
	dir, err := backend.Compiled(k.device.cache.root, "libraries", key, func(dir string) error {
		compile := s.command(context.Background(), s.compiler[0], append(args, "-o", filepath.Join(dir, library))...)
		compile.Dir, compile.Stdin, compile.Env = p.Dir, strings.NewReader(string(callers)), append(compile.Env, "LC_ALL=C")
		printed, err := compile.CombinedOutput()
		_, _ = os.Stderr.Write(printed)
		if err != nil {
			return native.Failure(callerPosition.ReplaceAllString(string(printed), host[0]+": the entry:"), err)
		}
		return nil
	})
	k.graph.description["library"] = filepath.Join(dir, library)
	return err
}

var callerPosition = regexp.MustCompile(`(?m)^entry:1:\d+:`)
