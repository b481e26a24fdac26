package job

import (
	"maps"
	"slices"
	"strings"
)

// With returns d with other's values in place of its own. It is nil if both are empty.
func (d Defines) With(other Defines) Defines {
	if len(d)+len(other) == 0 {
		return nil
	}
	both := Defines{}
	maps.Copy(both, d)
	maps.Copy(both, other)
	return both
}

// String lists the defines in order of name, as in "COLS=4 ROWS=2".
func (d Defines) String() string {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(d)) {
		settings = append(settings, name+"="+d[name].String())
	}
	return strings.Join(settings, " ")
}

// Defaults are the defines of s's kernel or command where nothing has been tuned. A built-in kernel chooses its own.
func (s *Spec) Defaults() Defines {
	switch s.Kind() {
	case KindSource:
		return s.Kernel.Defines
	case KindCommand:
		return s.Command.Defines
	default:
		return nil
	}
}

// AllDefines are those that s runs with.
func (s *Spec) AllDefines() Defines { return s.Defaults().With(s.Defines) }

// DefinedVariables are a command's defines as its build, its check and the command itself get them. Other jobs have none.
func (s *Spec) DefinedVariables() map[string]string {
	variables := map[string]string{}
	if s.Kind() == KindCommand {
		for name, value := range s.AllDefines() {
			variables[name] = value.String()
		}
	}
	return variables
}
