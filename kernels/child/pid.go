package child

// PID is the child's process, whose first thread calls the kernel.
func (p *Process) PID() int { return p.cmd.Process.Pid }
