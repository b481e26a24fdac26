// Package objc sends Objective-C messages without cgo. It has no build tag, so
// that on Linux the same code can talk to a stand-in for Apple's libraries.
package objc

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
)

// ID is an object. A message to the nil object, 0, does nothing and returns zero.
type ID uintptr

// Selector is the registered name of a message.
type Selector uintptr

// Runtime is the Objective-C runtime, with Foundation and some other frameworks.
type Runtime struct {
	libraries []uintptr
	selectors sync.Map

	msgSend      uintptr
	registerName func(string) Selector
	getClass     func(string) ID
	pushPool     func() uintptr
	popPool      func(uintptr)
	sendText     func(ID, Selector, string) ID
	textOf       func(ID, Selector) string
}

// Load opens the named system frameworks or, if standIn is not empty, that one library in place of them all.
func Load(standIn string, frameworks ...string) (*Runtime, error) {
	paths := []string{standIn}
	if standIn == "" {
		paths = []string{"/usr/lib/libobjc.A.dylib"}
		for _, name := range append([]string{"Foundation"}, frameworks...) {
			paths = append(paths, fmt.Sprintf("/System/Library/Frameworks/%s.framework/%[1]s", name))
		}
	}
	r := new(Runtime)
	for _, path := range paths {
		library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
		if err != nil {
			return nil, err
		}
		r.libraries = append(r.libraries, library)
	}
	var err error
	if r.msgSend, err = r.symbol("objc_msgSend"); err != nil {
		return nil, err
	}
	r.BindSend(&r.sendText, &r.textOf)
	return r, errors.Join(
		r.Bind(&r.registerName, "sel_registerName"),
		r.Bind(&r.getClass, "objc_getClass"),
		r.Bind(&r.pushPool, "objc_autoreleasePoolPush"),
		r.Bind(&r.popPool, "objc_autoreleasePoolPop"),
	)
}

func (r *Runtime) symbol(name string) (uintptr, error) {
	for _, library := range r.libraries {
		if address, err := purego.Dlsym(library, name); err == nil {
			return address, nil
		}
	}
	return 0, fmt.Errorf("no loaded library has the function %s", name)
}

// Bind makes the function that prototype points to call the named C function.
func (r *Runtime) Bind(prototype any, name string) error {
	address, err := r.symbol(name)
	if err == nil {
		purego.RegisterFunc(prototype, address)
	}
	return err
}

// BindSend makes each prototype, whose first parameters are an ID and a Selector,
// call objc_msgSend. That has to be called with the exact signature of the method.
func (r *Runtime) BindSend(prototypes ...any) {
	for _, prototype := range prototypes {
		purego.RegisterFunc(prototype, r.msgSend)
	}
}

// Selector registers the name of a message.
func (r *Runtime) Selector(name string) Selector {
	if known, ok := r.selectors.Load(name); ok {
		return known.(Selector)
	}
	selector := r.registerName(name)
	r.selectors.Store(name, selector)
	return selector
}

// Class returns the named class, as the receiver of its class methods.
func (r *Runtime) Class(name string) ID { return r.getClass(name) }

// Send calls a method whose arguments are objects or integers, and which returns
// an object or nothing. It spares the commonest messages the cost of reflection.
func (r *Runtime) Send(receiver ID, message string, arguments ...uintptr) ID {
	words := append(make([]uintptr, 0, 2+len(arguments)), uintptr(receiver), uintptr(r.Selector(message)))
	result, _, _ := purego.SyscallN(r.msgSend, append(words, arguments...)...)
	return ID(result)
}

// Int calls a method that returns a 64-bit integer.
func (r *Runtime) Int(receiver ID, message string) int { return int(r.Send(receiver, message)) }

// Bool calls a method that returns a BOOL, which fills only one byte of its register.
func (r *Runtime) Bool(receiver ID, message string, arguments ...uintptr) bool {
	return byte(r.Send(receiver, message, arguments...)) != 0
}

// Retain keeps an object beyond its pool, until Release.
func (r *Runtime) Retain(object ID) ID { return r.Send(object, "retain") }

// Release gives up an object that was retained, or that came from a method named new… or copy….
func (r *Runtime) Release(object ID) { r.Send(object, "release") }

// String makes an NSString that lasts as long as the current pool.
func (r *Runtime) String(text string) ID {
	return r.sendText(r.Class("NSString"), r.Selector("stringWithUTF8String:"), text)
}

// Text reads an NSString.
func (r *Runtime) Text(str ID) string { return r.textOf(str, r.Selector("UTF8String")) }

// Items reads an NSArray.
func (r *Runtime) Items(array ID) []ID {
	items := make([]ID, r.Int(array, "count"))
	for i := range items {
		items[i] = r.Send(array, "objectAtIndex:", uintptr(i))
	}
	return items
}

// Pool starts an autorelease pool and returns the function that drains it. A pool
// belongs to a thread, so until then the goroutine stays on its own.
func (r *Runtime) Pool() (drain func()) {
	runtime.LockOSThread()
	pool := r.pushPool()
	return func() {
		r.popPool(pool)
		runtime.UnlockOSThread()
	}
}
