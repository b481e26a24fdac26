// Package version says which build of kfarm this is. Workers report it, and results of built-in kernels record it.
package version

import (
	"runtime/debug"
	"sync"
)

// stamp is set by scripts/build.sh, through the linker.
var stamp string

// String is the build's stamp, or else the module's version, which for a checkout names its commit, or "devel".
var String = sync.OnceValue(func() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
})
