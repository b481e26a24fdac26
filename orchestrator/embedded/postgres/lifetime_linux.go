package postgres

import "syscall"

// stopWithParent asks for a fast shutdown if the thread that starts the server dies.
func stopWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGINT }
