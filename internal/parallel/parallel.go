// Package parallel spreads untimed work, such as inputs and references, over all cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body for each index below n and waits for all of them.
func For(n int, body func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				body(i)
			}
		})
	}
	workers.Wait()
}

// Ranges cuts [0, n) into pieces of the given size and calls body for each.
func Ranges(n, size int, body func(start, end int)) {
	For((n+size-1)/size, func(i int) { body(i*size, min(n, (i+1)*size)) })
}
