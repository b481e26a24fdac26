package suite

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/shipped"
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

func ownKernels(target *[]*kernel) reader {
	return newReader(mapOf(new(kernel).reader("").schema).with("minProperties", 1), func(f field) error {
		fields, err := fieldsOf(f.value, "kernels")
		if err == nil && len(fields) == 0 {
			return errorAt(f.key, "kernels is empty")
		}
		for _, f := range fields {
			k := &kernel{key: f.key}
			if err := cmp.Or(checkName(f.key), k.reader("the kernel "+f.key.Value).read(f)); err != nil {
				return err
			}
			*target = append(*target, k)
		}
		return err
	})
}

func (k *kernel) reader(what string) reader {
	return source(what, &k.Kernel, k.space.keys().and(keys{
		"backends": someOf(&k.backends, kernels.Names()).doc("Where it runs. The default follows from its language."),
	}))
}

// helper reads a reference or a generator.
func helper(what string, target **job.Kernel) reader {
	k := new(job.Kernel)
	return source(what, k, nil).then(func(f field) error {
		*target = k
		if shipped.Has(k) {
			return errorAt(f.key, "a built-in source can only be a kernel")
		}
		if k.Extension() == pythonExtension {
			k.Framework = cmp.Or(k.Framework, plainFramework)
		}
		if !loads(k)(kernels.Describe(backend.CPU)) {
			return errorAt(f.key, "the %s runs on the CPU, so write it in C, C++ or Python", f.key.Value)
		}
		return nil
	})
}

// source reads the keys that a kernel, a reference and a generator share, and any more.
func source(what string, k *job.Kernel, more keys) reader {
	var only job.Launch
	return mapping(what, launchKeys(&only).and(more).and(keys{
		"source":    listOf(&k.Sources, sourcePath).required().doc("Its files, from the suite file. The first one's extension gives the language."),
		"include":   listOf(&k.Include, text).doc("Folders to search for headers."),
		"flags":     words(&k.Flags).doc("More flags for the compiler."),
		"compiler":  text(&k.Compiler).doc("The compiler, in place of the language's usual one."),
		"framework": oneOf(&k.Framework, frameworks()).doc("Whose arrays a Python function takes."),
		"defines":   literals(&k.Defines).doc("Macros, or keyword arguments in Python. They are the defaults where nothing has been tuned."),
		"scratch":   tensors(&k.Scratch).doc("Further tensors for its own use, which are not checked."),
		"launches":  listOf(&k.Launches, launch).doc("Several launches in order, in place of one entry."),
	})).rejoined().then(func(f field) error { return completeSource(f, what, k, only) })
}

// completeSource checks k, and gives it the launch that was written beside its other keys, if it has no list of them.
func completeSource(f field, what string, k *job.Kernel, only job.Launch) error {
	switch {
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

func launch(l *job.Launch) reader { return mapping("a launch", launchKeys(l)).rejoined() }

func launchKeys(l *job.Launch) keys {
	return keys{
		"entry":        text(&l.Entry).doc("The name of the function to call."),
		"args":         formulas(&l.Args).doc("Its arguments: tensors by name, parameters and formulas."),
		"grid":         formulas(&l.Grid).doc("Up to three formulas: the blocks, or threadgroups."),
		"block":        formulas(&l.Block).doc("Up to three formulas: the threads in one block."),
		"cluster":      formulas(&l.Cluster).doc("Up to three formulas: the blocks in one cluster."),
		"shared_bytes": text(&l.SharedBytes).doc("Formula for a block's dynamic shared memory."),
		"constants":    constants(&l.Constants).rejoined().doc("Formulas for Metal's function constants, by name or index."),
	}
}

func constants(target *map[string]string) reader {
	return newReader(mapOf(scalarSchema()), func(f field) error {
		fields, err := fieldsOf(f.value, f.key.Value)
		*target = map[string]string{}
		for _, constant := range fields {
			var formula string
			err = cmp.Or(err, text(&formula).read(constant))
			(*target)[constant.key.Value] = formula
		}
		return err
	})
}

// words reads a list, or one text that is split at spaces.
func words(target *[]string) reader {
	return listOf(target, text).then(func(f field) error {
		if f.value.Kind == yaml.ScalarNode {
			*target = strings.Fields(f.value.Value)
		}
		return nil
	})
}

func sourcePath(target *string) reader {
	return text(target).then(func(f field) error {
		// A compiler would take a leading - or @ for an option.
		*target = path.Clean(*target)
		if path.IsAbs(*target) || strings.ContainsAny((*target)[:1], "-@~") || strings.Contains(*target, `\`) {
			return errorAt(f.value, "%q must be a path from the suite file, such as src/kernel.c", f.value.Value)
		}
		return nil
	})
}

func frameworks() (names []string) {
	for _, d := range kernels.Catalog() {
		names = append(names, d.Frameworks...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsKernel reports whether a file is source that some back end loads.
func IsKernel(file string) bool {
	extension := path.Ext(file)
	return extension == pythonExtension || len(kernels.NamesWhere(func(d kernels.Description) bool { return slices.Contains(d.Extensions, extension) })) > 0
}

// ExplainSource replaces the error of reading file as a suite, if it is a kernel's source.
func ExplainSource(file string, err error) error {
	if err != nil && IsKernel(file) {
		return fmt.Errorf(`%s is a kernel's source: name its suite file, which "kfarm init %[1]s" writes`, file)
	}
	return err
}

func loads(k *job.Kernel) func(kernels.Description) bool {
	return func(d kernels.Description) bool {
		return slices.Contains(d.Frameworks, k.Framework) || slices.Contains(d.Extensions, k.Extension())
	}
}

// place chooses the kernel's framework and back ends. allowed are its benchmark's, if that names any.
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
