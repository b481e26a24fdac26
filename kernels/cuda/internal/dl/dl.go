// Package dl calls NVIDIA's shared libraries without cgo. Nearly all of their
// functions take integers and pointers, and return a status that is 0 for success.
package dl

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ebitengine/purego"
)

// Library is a loaded shared library. It is used from one goroutine at a time, and stays loaded.
type Library struct {
	name    string
	handle  uintptr
	symbols map[string]uintptr
	// Explain names a status.
	Explain func(status int) string
}

// Open loads the first of names that is in one of dirs. The directory "" stands for the system's search path.
func Open(dirs []string, names ...string) (*Library, error) {
	var reasons []string
	for _, dir := range dirs {
		for _, name := range names {
			handle, err := purego.Dlopen(filepath.Join(dir, name), purego.RTLD_NOW|purego.RTLD_LOCAL)
			if err == nil {
				return &Library{name: name, handle: handle, symbols: map[string]uintptr{}}, nil
			}
			if name == names[0] {
				reasons = append(reasons, err.Error())
			}
		}
	}
	return nil, fmt.Errorf("cannot load %s (%s)", strings.Join(names, " or "), strings.Join(reasons, "; "))
}

// Error is a call that did not succeed.
type Error struct {
	Library, Function string
	Status            int
	Text              string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s (%d)", e.Function, e.Text, e.Status) }

func (l *Library) symbol(name string) (uintptr, error) {
	if address, ok := l.symbols[name]; ok {
		return address, nil
	}
	address, err := purego.Dlsym(l.handle, name)
	if err != nil {
		return 0, fmt.Errorf("the library is too old to have %s: %w", name, err)
	}
	l.symbols[name] = address
	return address, nil
}

// Call calls a function and checks its status. Convert a pointer to uintptr in
// the argument list itself: only then does the compiler keep its target in place.
//
//go:uintptrescapes
func (l *Library) Call(name string, args ...uintptr) error {
	address, err := l.symbol(name)
	if err != nil {
		return err
	}
	result, _, _ := purego.SyscallN(address, args...)
	status := int(int32(result))
	if status == 0 {
		return nil
	}
	return &Error{Library: l.name, Function: name, Status: status, Text: l.Explain(status)}
}

// Bind points a func variable at a function with some other kind of signature.
func (l *Library) Bind(function any, name string) error {
	address, err := l.symbol(name)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}

// ExplainWith sets Explain to the library's function from a status to a C string.
func (l *Library) ExplainWith(name string) error {
	var explain func(status int32) string
	l.Explain = func(status int) string { return explain(int32(status)) }
	return l.Bind(&explain, name)
}

// CString returns text with a zero byte after it.
func CString(text string) *byte { return &append([]byte(text), 0)[0] }
