//go:build !linux

package measure

import "github.com/kernelfarm/kernelfarm/kernels/backend"

// macOS has no way to pin a thread to a core.
type thread struct{}

func watchThread(backend.Kernel, bool) thread { return thread{} }
func (thread) soleCore() *int                 { return nil }
func (thread) pin(int)                        {}
func (thread) release()                       {}
