// Package suite reads suite files, the YAML in which users say what to measure, and expands them into jobs. A mistake is
// reported with its line. Each key has a reader (node.go), from which the JSON Schema for editors is made too. Select
// narrows a suite by the command line's filters, and Selection.Jobs gives the jobs for one machine.
package suite

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/textfile"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/labels"
)

// The limits on a suite file.
const (
	MaxFileBytes = 1 << 20
	MaxJobs      = 50_000
	maxNameBytes = 200
)

// BuiltinProject is the project of a suite that names none.
const BuiltinProject = "kernelfarm"

// DefaultFile is the usual name of a suite file.
const DefaultFile = "kfarm.yaml"

// Suite is a checked suite file.
type Suite struct {
	Project     string
	Name        string
	Description string
	// Source is the file's text, followed by that of Tuned. It is all that Parse needs to give the same suite.
	Source string
	// Path is the file that Load read it from, if any.
	Path string
	// Build is a shell command, and Runner the path of a kfarm-runner among the user's files. Either may be empty.
	Build, Runner string
	MinEffects    []MinEffect
	Succession    Succession
	Jobs          []Template
	// Tuned has the tuned values, and Unused says which of them no job takes, and why.
	Tuned  []Tuned
	Unused []string
}

// Template is a job that does not have its back end and seed yet.
type Template struct {
	job.Spec
	// Backends are those that the job is meant for; none means all.
	Backends []string
	// Requires are the labels of the machines that it is meant for.
	Requires labels.Selector
	// Space is what may be tuned.
	Space Space
	// tuned has the entries that fit it.
	tuned []Tuned
	// anyVariant and anyDType say that a command's rows may bring their own.
	anyVariant, anyDType bool
}

//go:embed builtin/*.yaml
var builtinFiles embed.FS

// BuiltinNames lists the suites that come with the program.
func BuiltinNames() []string {
	files, _ := fs.Glob(builtinFiles, "builtin/*.yaml") // The pattern is constant and well formed.
	files = slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, TunedSuffix) })
	for i, file := range files {
		files[i] = strings.TrimSuffix(strings.TrimPrefix(file, "builtin/"), ".yaml")
	}
	return files
}

// Builtin returns a suite that comes with the program.
func Builtin(name string) (*Suite, error) {
	source, err := builtinFiles.ReadFile("builtin/" + name + ".yaml")
	if err != nil || strings.HasSuffix(name+".yaml", TunedSuffix) {
		return nil, fmt.Errorf("unknown suite %q: the built-in suites are %s", name, strings.Join(BuiltinNames(), ", "))
	}
	suite, err := Parse(name, string(source))
	if err != nil {
		return nil, err
	}
	return suite.withTunedFile(builtinFiles.Open, TunedPath("builtin/"+name))
}

// Load returns the built-in suite of that name, or else reads the file at that path. It adds the values at TunedPath.
func Load(nameOrPath string) (*Suite, error) {
	suite, err := load(nameOrPath)
	if err != nil {
		return nil, err
	}
	return suite.withTunedFile(func(path string) (fs.File, error) { return os.Open(path) }, TunedPath(nameOrPath))
}

func load(nameOrPath string) (*Suite, error) {
	suite, notBuiltin := Builtin(nameOrPath)
	if notBuiltin == nil {
		return suite, nil
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w, and there is no such file", notBuiltin)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if suite, err = Read(nameOrPath, file); err == nil {
		suite.Path = nameOrPath
	}
	return suite, ExplainSource(nameOrPath, err)
}

// Read is Parse for a file's bytes.
func Read(origin string, file io.Reader) (*Suite, error) {
	source, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(origin, string(source))
}
