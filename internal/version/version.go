// Package version says which build this is.
package version

import (
	"runtime/debug"
	"sync"
)

// String is the module's version, which for a checkout names its commit, or "devel".
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
})
