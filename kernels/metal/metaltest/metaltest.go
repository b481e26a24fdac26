// Package metaltest gives tests a Metal to run on: Apple's on a Mac, and on Linux
// a stand-in that runs the same kernels through the same host code.
package metaltest

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/kernelfarm/kernelfarm/internal/objc"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// Library returns the value for the option metal.library: the path of the stand-in, which
// is built on first use, or on a Mac the empty string. The test must not be parallel.
func Library(t testing.TB) string {
	t.Helper()
	if runtime.GOOS == "darwin" {
		return ""
	}
	return NewStandIn(t).Path
}

// StrictLibrary is Library, for the built-in kernels.
func StrictLibrary(t testing.TB) string {
	t.Helper()
	if runtime.GOOS == "darwin" {
		return ""
	}
	return NewStandIn(t).Strict().Path
}

// StandIn controls the stand-in in this process.
type StandIn struct {
	Path string

	set         func(knob string, value int64)
	get         func(knob string) int64
	takeMisuses func() string
	reset       func()
}

var shared struct {
	sync.Once
	standIn *StandIn
	err     error
}

// NewStandIn loads the stand-in, and skips the test on a Mac. The test must not be parallel.
// When it ends, it fails if it has misused the API or left an object unreleased.
func NewStandIn(t testing.TB) *StandIn {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the test needs the Metal stand-in, which runs on Linux")
	}
	clang := testenv.Tool(t, "clang-19")
	shared.Do(func() { shared.standIn, shared.err = load(clang) })
	if shared.err != nil {
		t.Fatalf("building the Metal stand-in: %v", shared.err)
	}
	s := shared.standIn
	t.Cleanup(func() {
		if misuses := s.TakeMisuses(); misuses != "" {
			t.Errorf("Apple's APIs were misused:\n%s", misuses)
		}
		if leaked := s.Get("live-objects"); leaked != 0 {
			t.Errorf("%d Objective-C objects were never released", leaked)
		}
		s.reset()
	})
	return s
}

func load(clang string) (*StandIn, error) {
	path, err := install(clang)
	if err != nil {
		return nil, err
	}
	library, err := objc.Load(path)
	if err != nil {
		return nil, err
	}
	s := &StandIn{Path: path}
	return s, errors.Join(
		library.Bind(&s.set, "standin_set"),
		library.Bind(&s.get, "standin_get"),
		library.Bind(&s.takeMisuses, "standin_take_misuses"),
		library.Bind(&s.reset, "standin_reset"),
	)
}

// Set changes a fact about the machine, or arms a fault, until the test ends. standin/control.cpp lists the knobs.
func (s *StandIn) Set(knob string, value int) { s.set(knob, int64(value)) }

// Strict holds kernels to what Metal 3.0 promises, as the built-in ones are, and gives them few threads as a full register file would.
func (s *StandIn) Strict() *StandIn {
	s.Set("strict", 1)
	s.Set("max-threads", 384)
	return s
}

// Get reads a knob or a counter.
func (s *StandIn) Get(knob string) int { return int(s.get(knob)) }

// TakeMisuses returns, and forgets, the calls for which Apple's libraries would have ended the process.
func (s *StandIn) TakeMisuses() string { return s.takeMisuses() }
