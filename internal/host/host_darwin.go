package host

import (
	"math"

	"golang.org/x/sys/unix"
)

func readPlatformState() State { return State{} }

// memoryHeadroom is unlimited: macOS has no control groups.
func memoryHeadroom() int64 { return math.MaxInt64 }

func osBuild() string {
	build, err := unix.Sysctl("kern.osversion")
	if err != nil {
		return ""
	}
	return "(" + build + ")"
}
