package suite

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

const (
	pythonExtension = ".py"
	// A Python file gets plainFramework's arrays unless it names another. A module's kernels get moduleFramework's.
	plainFramework, moduleFramework = "numpy", "torch"
)

// kernel is an entry of a benchmark's "kernels". Its name is its jobs' variant.
type kernel struct {
	job.Kernel
	key      *yaml.Node
	backends []string
	space    Space
}

func readKernels(target *[]*kernel) reader {
	return func(f field) error {
		fields, err := fieldsOf(f.value, "kernels")
		if err == nil && len(fields) == 0 {
			return errorAt(f.key, "kernels is empty")
		}
		for _, f := range fields {
			k := &kernel{key: f.key}
			more := k.space.readers()
			more["backends"] = someOf(&k.backends, kernels.Names())
			if err := cmp.Or(checkName(f.key), readSource(f, "the kernel "+f.key.Value, &k.Kernel, more)); err != nil {
				return err
			}
			*target = append(*target, k)
		}
		return err
	}
}

// helper reads a reference or a generator.
func helper(target **job.Kernel) reader {
	return func(f field) error {
		k := new(job.Kernel)
		*target = k
		if err := readSource(f, "the "+f.key.Value, k, nil); err != nil {
			return err
		}
		if k.Extension() == pythonExtension {
			k.Framework = cmp.Or(k.Framework, plainFramework)
		}
		if !loads(k)(kernels.Describe(backend.CPU)) {
			return errorAt(f.key, "the %s runs on the CPU, so write it in C, C++ or Python", f.key.Value)
		}
		return nil
	}
}

func readSource(f field, what string, k *job.Kernel, more map[string]reader) error {
	var only job.Launch
	readers := launchReaders(&only)
	maps.Copy(readers, more)
	maps.Copy(readers, map[string]reader{
		"source":    listOf(&k.Sources, sourcePath),
		"include":   listOf(&k.Include, text),
		"flags":     words(&k.Flags),
		"compiler":  text(&k.Compiler),
		"framework": oneOf(&k.Framework, frameworks()),
		"defines":   literals(&k.Defines),
		"scratch":   tensors(&k.Scratch),
		"launches":  listOf(&k.Launches, launch),
	})
	switch err := readMapping(rejoinBrackets(f.value), what, readers); {
	case err != nil:
		return err
	case k.Sources == nil:
		return errorAt(f.key, `%s needs a "source"`, what)
	case k.Framework != "" && k.Extension() != pythonExtension:
		return errorAt(f.key, "only Python has a framework, and %s is not Python", k.Sources[0])
	case k.Launches == nil:
		k.Launches = []job.Launch{only}
	case !reflect.ValueOf(only).IsZero():
		return errorAt(f.key, `with "launches", each launch has its own entry, args, grid and block`)
	}
	for _, l := range k.Launches {
		if l.Entry == "" {
			return errorAt(f.key, `%s needs an "entry": the name of the function to call`, what)
		}
	}
	return requireShapes(f.key, k.Scratch)
}

func launch(l *job.Launch) reader {
	return func(f field) error { return readMapping(rejoinBrackets(f.value), "a launch", launchReaders(l)) }
}

func launchReaders(l *job.Launch) map[string]reader {
	return map[string]reader{
		"entry":        text(&l.Entry),
		"args":         formulas(&l.Args),
		"grid":         formulas(&l.Grid),
		"block":        formulas(&l.Block),
		"cluster":      formulas(&l.Cluster),
		"shared_bytes": text(&l.SharedBytes),
		"constants":    func(f field) error { return environment(&l.Constants)(field{f.key, rejoinBrackets(f.value)}) },
	}
}

// words reads a list, or one text that is split at spaces.
func words(target *[]string) reader {
	return func(f field) error {
		err := listOf(target, text)(f)
		if err == nil && f.value.Kind == yaml.ScalarNode {
			*target = strings.Fields(f.value.Value)
		}
		return err
	}
}

func sourcePath(target *string) reader {
	return func(f field) error {
		if err := text(target)(f); err != nil {
			return err
		}
		// A compiler would take a leading - or @ for an option.
		if *target = path.Clean(*target); path.IsAbs(*target) || strings.ContainsAny((*target)[:1], "-@~") || strings.Contains(*target, `\`) {
			return errorAt(f.value, "%q must be a path from the suite file, such as src/kernel.c", f.value.Value)
		}
		return nil
	}
}

func frameworks() (names []string) {
	for _, d := range kernels.Catalog() {
		names = append(names, d.Frameworks...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func loads(k *job.Kernel) func(kernels.Description) bool {
	return func(d kernels.Description) bool {
		return slices.Contains(d.Frameworks, k.Framework) || slices.Contains(d.Extensions, k.Extension())
	}
}

// place settles the kernel's framework and back ends. allowed are its benchmark's, if that names any.
func (k *kernel) place(allowed []string, ofModule bool) error {
	if k.Extension() == pythonExtension {
		k.Framework = cmp.Or(k.Framework, map[bool]string{false: plainFramework, true: moduleFramework}[ofModule])
	}
	able := kernels.NamesWhere(loads(&k.Kernel))
	if len(able) == 0 {
		return errorAt(k.key, "no back end loads %s: the language goes by the extension, such as .c, .cpp, .cu, .metal or .py", k.Sources[0])
	}
	for _, name := range k.backends {
		if !slices.Contains(able, name) {
			return errorAt(k.key, "the kernel %s can run on %s, not on %s", k.key.Value, strings.Join(able, " or "), name)
		}
	}
	named := k.backends != nil
	if !named {
		k.backends = able
	}
	if allowed != nil {
		k.backends = slices.DeleteFunc(k.backends, func(name string) bool { return !slices.Contains(allowed, name) })
	}
	if len(k.backends) == 0 {
		return errorAt(k.key, "the kernel %s runs on none of its benchmark's back ends", k.key.Value)
	}
	if k.Framework == "" && !named {
		k.backends = k.backends[:1]
	}
	return k.checkLaunches()
}

func (k *kernel) checkLaunches() error {
	if k.Framework != "" {
		return nil
	}
	hasGrid := kernels.Describe(k.backends[0]).Grid
	for _, l := range k.Launches {
		switch {
		case !hasGrid && (l.Grid != nil || l.Block != nil || l.Cluster != nil || l.SharedBytes != "" || l.Constants != nil):
			return errorAt(k.key, "%s is called once, with no grid, block, shared_bytes or constants", l.Entry)
		// With a compiler named, an entry without a grid is a host function that makes its own launches.
		case hasGrid && ((l.Grid == nil) != (l.Block == nil) || l.Grid == nil && k.Compiler == ""):
			return errorAt(k.key, `%s needs a "grid" of blocks, and the threads of a "block"`, l.Entry)
		}
	}
	return nil
}
