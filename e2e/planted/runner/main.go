// Command runner serves the planted back end, for tests.
package main

import (
	"github.com/kernelfarm/kernelfarm/e2e/planted"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
)

func main() { runner.Main([]backend.Backend{planted.Backend}) }
