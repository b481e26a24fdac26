package metal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Load implements backend.Device.
func (d *device) Load(task backend.Task) (backend.Plan, error) {
	p := new(program)
	if err := p.load(task.Program, confinedReader(task.Program), d.newest); err != nil {
		return backend.Plan{}, err
	}
	return d.accept(p, task)
}

// confinedReader reads only under the suite's folder, or the highest one that the suite names.
func confinedReader(p *backend.Program) func(string) ([]byte, error) {
	up := 0
	for _, name := range slices.Concat(p.Sources, p.Include) {
		up = max(up, strings.Count("/"+path.Clean(name)+"/", "/.."))
	}
	return func(name string) ([]byte, error) {
		dir, err := filepath.Abs(p.Dir)
		if err != nil {
			return nil, err
		}
		top := filepath.Join(dir, strings.Repeat("../", up))
		root, err := os.OpenRoot(top)
		if err != nil {
			return nil, err
		}
		defer root.Close()
		inside, err := filepath.Rel(top, filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		return root.ReadFile(inside)
	}
}

// load plans the launches of source, whose files read gives. newest is the newest language version that can be used.
func (p *program) load(source *backend.Program, read func(string) ([]byte, error), newest mtl.Version) error {
	if source.Compiler != "" {
		return fmt.Errorf("macOS compiles Metal itself, so the kernel can have no compiler %q", source.Compiler)
	}
	flags, err := readFlags(source.Flags, newest)
	if err != nil {
		return err
	}
	w := inliner{read: read, folders: slices.Concat(source.Include, flags.folders)}
	for _, name := range source.Sources {
		if path.Ext(name) == ".metallib" {
			return fmt.Errorf("%s is already compiled; give its source", name)
		}
		if err := w.file(name); err != nil {
			return backend.Unbuilt("%w", err)
		}
	}
	names := map[string]string{}
	for _, l := range source.Launches {
		if names[l.Entry] == "" {
			names[l.Entry] = instantiate(&w, l.Entry, len(names))
		}
	}
	compiled := library{file: source.Sources[0], text: w.String(), options: flags.Options}
	for _, macro := range slices.Concat([]string{"KFARM_DTYPE=" + elementType(source.DType)}, source.Macros(), flags.macros) {
		name, value, _ := strings.Cut(macro, "=")
		compiled.defines += "#define " + name + " " + strings.ReplaceAll(value, "\n", " ") + "\n"
	}
	if source.DType == tensor.BF16 && newest < mtl.Version31 {
		return backend.NoTool("bfloat needs Metal 3.1, which comes with macOS 14")
	}
	p.toolchain = "MSL " + flags.Version.String()
	for _, declared := range source.Launches {
		if err := checkShape(declared); err != nil {
			return fmt.Errorf("%s: %w", declared.Entry, err)
		}
		// Until a launch has been timed, it gets a command buffer to itself.
		l := launch{entry: compiled.kernel(names[declared.Entry]), declared: &declared, seconds: math.MaxFloat32}
		for _, arg := range declared.Args {
			l.operands = append(l.operands, gpu.Start(arg.Tensor))
		}
		p.iteration = append(p.iteration, l)
	}
	return nil
}

// instantiate returns the name by which the host finds an entry. One with a template's arguments is first instantiated.
func instantiate(w *inliner, entry string, serial int) string {
	if !strings.Contains(entry, "<") {
		return entry
	}
	name := fmt.Sprint("kfarm_instance_", serial)
	fmt.Fprintf(w, "#line 1 %q\ntemplate [[host_name(%q)]] [[kernel]] decltype(%s) %[3]s;\n", "the entry "+entry, name, entry)
	return name
}

const mostBuffers = 31

func checkShape(l backend.Launch) error {
	switch {
	case l.Cluster != [3]int{}:
		return errors.New("a cluster is CUDA's, and Metal has none")
	case len(l.Args) > mostBuffers:
		return fmt.Errorf("%d arguments is past Metal's limit of %d buffers", len(l.Args), mostBuffers)
	}
	for axis := range l.Grid {
		if threads := float64(l.Grid[axis]) * float64(l.Block[axis]); threads > math.MaxUint32 {
			return fmt.Errorf("%.0f threads along axis %d is past Metal's limit of %d", threads, axis, uint32(math.MaxUint32))
		}
	}
	return nil
}

// compileFlags are those of Apple's command-line compiler that its run-time compiler has too.
type compileFlags struct {
	mtl.Options
	macros, folders []string
}

var (
	mathFlags = map[string]mtl.Math{
		"-fno-fast-math": mtl.MathSafe, "-ffast-math": mtl.MathFast,
		"-fmetal-math-mode=safe": mtl.MathSafe, "-fmetal-math-mode=relaxed": mtl.MathRelaxed, "-fmetal-math-mode=fast": mtl.MathFast,
	}
	versionFlags = map[string]mtl.Version{
		"-std=metal3.0": mtl.Version30, "-std=metal3.1": mtl.Version31, "-std=metal3.2": mtl.Version32, "-std=metal4.0": mtl.Version40,
	}
	macroFlag = regexp.MustCompile(`^-D(\w+)(=.*)?$`)
)

func readFlags(words []string, newest mtl.Version) (f compileFlags, err error) {
	// Metal 4 changes the language, so a kernel has to ask for it.
	f.Version = min(newest, mtl.Version32)
	for _, word := range words {
		if mode, ok := mathFlags[word]; ok {
			f.Math = mode
		} else if version, ok := versionFlags[word]; ok {
			f.Version = version
		} else if m := macroFlag.FindStringSubmatch(word); m != nil {
			f.macros = append(f.macros, m[1]+cmp.Or(m[2], "=1"))
		} else if folder, ok := strings.CutPrefix(word, "-I"); ok && folder != "" {
			f.folders = append(f.folders, folder)
		} else {
			return f, fmt.Errorf("the flag %s is none of Metal's: -ffast-math, -fno-fast-math, -fmetal-math-mode=safe, relaxed or fast, "+
				"-std=metal3.0, 3.1, 3.2 or 4.0, -DNAME=VALUE and -IFOLDER", word)
		}
	}
	switch {
	case f.Version > newest:
		err = backend.NoTool("the kernel asks for Metal %s, and this macOS compiles up to %s", f.Version, newest)
	case f.Math == mtl.MathRelaxed && newest < mtl.Version32:
		err = backend.NoTool("relaxed math needs macOS 15")
	}
	return f, err
}
