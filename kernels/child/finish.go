package child

// Finish ends the commands, and waits for as long as the child takes to exit.
func (p *Process) Finish() {
	_ = p.commands.Close()
	<-p.exited
}
