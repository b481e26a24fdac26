//go:build amd64 || arm64

package pool

// relax tells the core that this thread is only waiting, which frees it for a sibling thread.
func relax()
