// Command kfarm checks and times compute kernels on a farm of machines.
package main

import (
	"os"

	"github.com/kernelfarm/kernelfarm/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
