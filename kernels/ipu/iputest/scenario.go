package iputest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// Scenario steers the stand-in SDK for one test. It works through the
// environment, so the test cannot be parallel.
type Scenario struct {
	t     testing.TB
	state string
}

// NewScenario starts with two healthy, free IPUs.
func NewScenario(t testing.TB) Scenario {
	s := Scenario{t, t.TempDir()}
	s.set("STATE", s.state)
	return s
}

func (s Scenario) set(name, value string) { s.t.Setenv("POPLAR_DOUBLE_"+name, value) }

// Inventory replaces what gc-inventory prints.
func (s Scenario) Inventory(output string) { s.set("INVENTORY", output) }

// Devices sets how many IPUs Poplar itself finds.
func (s Scenario) Devices(count int) { s.set("DEVICES", strconv.Itoa(count)) }

// Package changes the package hash, as another SDK release would.
func (s Scenario) Package(suffix string) { s.set("PACKAGE", suffix) }

// Chatter makes the library print a line on standard output.
func (s Scenario) Chatter(line string) { s.set("CHATTER", line) }

// ProductCycles adds so many cycles to every matrix product.
func (s Scenario) ProductCycles(cycles uint64) {
	s.set("PRODUCT_CYCLES", strconv.FormatUint(cycles, 10))
}

// Fail injects a fault at "compile", "attach", "load", or "run" with a program's
// number. The fault is "memory", "stream", "link", "constraints", "application", "system", "unrecoverable",
// "unknown", a recovery action such as "IPU_RESET", "hang" or "abort".
func (s Scenario) Fail(point, fault string) {
	s.set("FAIL_AT", point)
	s.set("FAULT", fault)
}

// TryHold takes an IPU as another process would, until release or the end of the test.
func (s Scenario) TryHold(id int) (release func(), held bool) {
	lock := flock.New(filepath.Join(s.state, "ipu"+strconv.Itoa(id)))
	held, err := lock.TryLock()
	require.NoError(s.t, err)
	release = func() { _ = lock.Unlock() }
	s.t.Cleanup(release)
	return release, held
}

// Hold is TryHold for an IPU that must be free.
func (s Scenario) Hold(id int) (release func()) {
	release, held := s.TryHold(id)
	require.True(s.t, held, "IPU %d is not free", id)
	return release
}

// Resets is the arguments of each call of gc-reset, a line each.
func (s Scenario) Resets() string {
	calls, err := os.ReadFile(filepath.Join(s.state, "resets"))
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(s.t, err)
	}
	return string(calls)
}
