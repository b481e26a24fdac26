package supervise

import (
	"regexp"
	"slices"
	"strings"
)

// A runner gets what compilers and drivers need, and nothing that could hold a credential.
var (
	allowedNames = []string{
		"PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG",
		"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "CC", "CXX",
		"SDKROOT", "DEVELOPER_DIR", "CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOCACHE", "GOMODCACHE", "VIRTUAL_ENV", "PYTHONPATH",
		"GOMAXPROCS", "GOTRACEBACK", "VECLIB_MAXIMUM_THREADS",
	}
	allowedPrefixes = []string{"LC_", "OMP_", "GOMP_", "KMP_", "CUDA_", "NVIDIA_", "MTL_", "METAL_", "AGX_", "POPLAR_", "POPLIBS_", "IPUOF_", "GCDA_"}
)

// SecretName matches the names of variables that look like credentials, which a driver's prefix can let in.
var SecretName = regexp.MustCompile(`^[^=]*(KEY|TOKEN|SECRET|PASSW|CREDENTIAL)`)

// AllowedEnvironment is the part of an environment that a runner may get, unless it matches SecretName.
func AllowedEnvironment(environment []string) []string {
	// Never nil, which would hand the child everything.
	allowed := []string{}
	for _, variable := range environment {
		name, _, _ := strings.Cut(variable, "=")
		if slices.Contains(allowedNames, name) || slices.ContainsFunc(allowedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			allowed = append(allowed, variable)
		}
	}
	return allowed
}
