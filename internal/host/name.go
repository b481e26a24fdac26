package host

import (
	"os"
	"strings"
)

// Name is this machine's name unless it is given one.
func Name() string {
	name, err := os.Hostname()
	if name, _, _ = strings.Cut(name, "."); err != nil || name == "" {
		return "local"
	}
	return name
}
