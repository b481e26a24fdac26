// Command kfarm-runner is the kernels without the farm. It builds in seconds, so each commit can have its own.
package main

import (
	"github.com/kernelfarm/kernelfarm/kernels/registry"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
)

func main() { runner.Main(registry.Backends()) }
