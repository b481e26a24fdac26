// Command kfarm checks and times compute kernels on a farm of machines. This one program is the command line, the
// orchestrator and the worker; package cli has its commands. The build tag slim leaves out the orchestrator and its servers.
package main

import (
	"os"

	"github.com/kernelfarm/kernelfarm/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
