// Package runnermode makes a program that links it a runner when it is started as "kfarm runner". That happens before the
// servers' packages are initialised, which would take as long as a side's turns in a round. A runner reads no settings, and
// leaves signals at their defaults.
package runnermode

import (
	"os"

	"github.com/kernelfarm/kernelfarm/kernels/registry"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
)

func init() {
	if len(os.Args) == 2 && os.Args[1] == "runner" {
		runner.Main(registry.Backends())
	}
}
