package e2e

import (
	"flag"
	"fmt"
	"runtime"
	"testing"
)

// TestMain runs at least four tests at once, since each spends most of its time waiting for its farm. -parallel still counts.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", fmt.Sprint(max(4, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	m.Run()
}
