package starter

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// CheckEntries refuses an entry that its source lacks, or that takes another number of arguments than the suite
// gives it. Whatever a macro, a header or a library could decide is left to the loader.
func CheckEntries(s *suite.Suite) error {
	seen := map[*job.Kernel]bool{nil: true}
	for _, t := range s.Jobs {
		kernels := []*job.Kernel{t.Kernel}
		if t.Operation != nil {
			kernels = append(kernels, t.Operation.Reference, t.Operation.Generator)
		}
		for _, k := range kernels {
			// A Poplar function also takes the graph.
			if seen[k] || k == t.Kernel && slices.Contains(t.Backends, "ipu") {
				continue
			}
			if seen[k] = true; len(k.Sources) == 1 && slices.Contains(strings.Fields(".c .cc .cpp .cxx .cu .metal .py"), k.Extension()) {
				if err := checkKernel(filepath.Dir(s.Path), k); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// opaque finds what could define an entry that the text does not name.
var opaque = regexp.MustCompile(`#\s*include\s*"|##|import \*|host_name`)

func checkKernel(dir string, k *job.Kernel) error {
	file := k.Sources[0]
	content, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		// A build may make it.
		return nil //nolint:nilerr // The caller has checked those that must exist.
	}
	source := string(content)
	functions := functionsIn(file, source)
	for _, l := range k.Launches {
		name, _, _ := strings.Cut(l.Entry, "<")
		name = strings.TrimSpace(name[strings.LastIndexAny(name, ":.")+1:])
		if _, isDefine := k.Defines[name]; !isDefine && len(k.Include) == 0 && !opaque.MatchString(source) && !slices.Contains(word.FindAllString(source, -1), name) {
			var names []string
			for _, f := range functions {
				names = append(names, f.name)
			}
			return fmt.Errorf("%s has no entry %s (it has: %s)", file, name, strings.Join(names, ", "))
		}
		named := slices.DeleteFunc(slices.Clone(functions), func(f function) bool { return f.name != name })
		if len(named) != 1 || l.Args == nil || isPython(file) || path.Ext(file) == ".metal" || l.Grid == nil && path.Ext(file) == ".cu" {
			continue
		}
		plain := !slices.ContainsFunc(named[0].parameters, func(p parameter) bool {
			return p.optional || strings.ContainsAny(p.declaration, "#(") || p.declaration == p.name
		})
		if takes := len(named[0].parameters); plain && takes != len(l.Args) {
			return fmt.Errorf("%s in %s takes %d arguments, and args has %d: %s", name, file, takes, len(l.Args), strings.Join(l.Args, ", "))
		}
	}
	return nil
}
