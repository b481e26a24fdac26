// Package kernels is the catalog of back ends, as the planner and the API need it: their names, the source that they
// load and their canaries. Each back end describes itself in the backend.yaml of its folder, so that code which never
// opens a device links none. The packages beneath this one check and time kernels, and know nothing of the farm.
package kernels

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// PythonOption names the interpreter of users' Python, which reaches several back ends.
const PythonOption = "python.path"

// Description is a backend.yaml.
type Description struct {
	// Name is that of the folder.
	Name string `yaml:"-"`
	// Rank orders the back ends. Source that several can load goes to the first, unless the suite names another.
	Rank int `yaml:"rank"`
	// Extensions are those of the source files that the back end loads, and Frameworks the Python ones that reach its device.
	Extensions []string `yaml:"extensions"`
	Frameworks []string `yaml:"frameworks"`
	// Grid is set if a launch needs a grid and a block.
	Grid bool `yaml:"grid"`
	// Exclusive is set if the device holds one program at a time, so that the sides of a comparison cannot take turns.
	Exclusive bool `yaml:"exclusive"`
	// Offload is set if the CPU's auto variant may send products to the device.
	Offload bool `yaml:"offload"`
	// SpeedOptions are the options that change how fast a built-in kernel runs, each with the value that is the same as none.
	SpeedOptions map[string]string `yaml:"speed_options"`
	// Canary is the entry of a suite whose time shows the device's health. No commit should have a reason to retune it.
	Canary map[string]any `yaml:"canary"`
	// Tunable has the sizes of the built-in kernels that a job's defines may set.
	Tunable []Tunable `yaml:"tunable"`
}

//go:embed */backend.yaml
var descriptions embed.FS

// Catalog lists the back ends, in order.
var Catalog = sync.OnceValue(func() (all []Description) {
	files, _ := fs.Glob(descriptions, "*/backend.yaml") // The pattern is constant and well formed.
	for _, file := range files {
		d := Description{Name: path.Dir(file)}
		text, err := descriptions.ReadFile(file)
		if err := cmp.Or(err, yaml.Unmarshal(text, &d)); err != nil {
			panic(fmt.Sprintf("%s: %v", file, err))
		}
		all = append(all, d)
	}
	slices.SortStableFunc(all, func(a, b Description) int { return a.Rank - b.Rank })
	return all
})

// Names lists the back ends that a suite or a filter may name.
func Names() []string { return NamesWhere(func(Description) bool { return true }) }

// NamesWhere lists the back ends that match.
func NamesWhere(match func(Description) bool) (names []string) {
	for _, d := range Catalog() {
		if match(d) {
			names = append(names, d.Name)
		}
	}
	return names
}

// Describe returns the description of a back end, which is empty for an unknown one.
func Describe(name string) Description {
	for _, d := range Catalog() {
		if d.Name == name {
			return d
		}
	}
	return Description{}
}

// CheckName refuses a name that is not in Names.
func CheckName(name string) error {
	if Describe(name).Name == "" {
		return fmt.Errorf("unknown back end %q (known: %s)", name, strings.Join(Names(), ", "))
	}
	return nil
}
