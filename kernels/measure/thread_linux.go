package measure

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// thread is the one that calls a kernel on the CPU. Its id is 0 for a kernel on another device.
type thread struct {
	id int
	// inChild is set if it is the first thread of another process.
	inChild bool
	// own and all are what busy gave when the watch began.
	own, all int64
	// allowed holds its cores while it is pinned.
	allowed *unix.CPUSet
}

// watchThread is followed by some calls of the kernel, which show whether it has other threads.
func watchThread(kernel backend.Kernel, onCPU bool) *thread {
	t := new(thread)
	if !onCPU {
		return t
	}
	if child, inChild := kernel.(interface{ PID() int }); inChild {
		t.id, t.inChild = child.PID(), true
	} else {
		runtime.LockOSThread()
		t.id = unix.Gettid()
	}
	t.own, t.all = t.busy()
	return t
}

// busy gives the CPU time of the thread and of its process, which counts threads that have ended too.
func (t *thread) busy() (own, all int64) {
	read := func(clock int32) int64 {
		var now unix.Timespec
		_ = unix.ClockGettime(clock, &now) // The child may have gone.
		return now.Nano()
	}
	if !t.inChild {
		return read(unix.CLOCK_THREAD_CPUTIME_ID), read(unix.CLOCK_PROCESS_CPUTIME_ID)
	}
	// The child's time is booked when it goes to sleep, which may be between the two readings.
	const processClock, tries = 2, 4
	for try, before := 0, int64(-1); try < tries && own != before; try++ {
		before, all = own, read(int32(^t.id<<3|processClock))
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", t.id))
		_, _ = fmt.Sscan(string(stat), &own) // Without it, nothing is pinned.
	}
	return own, all
}

// soleCore is where the thread last ran, or nil unless it does all of the kernel's work.
func (t *thread) soleCore() *int {
	const coreField = 36
	if t.id == 0 {
		return nil
	}
	// In this process, the rest is Go's runtime.
	leastShare := map[bool]float64{true: 0.99, false: 0.9}[t.inChild]
	if own, all := t.busy(); own <= t.own || float64(own-t.own) < leastShare*float64(all-t.all) {
		return nil
	}
	// The fields follow the program's name, which may hold anything.
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/stat", t.id))
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > coreField {
		if core, err := strconv.Atoi(string(fields[coreField])); err == nil {
			return &core
		}
	}
	return nil
}

// pin leaves the thread where it is if the system refuses, which costs only precision.
func (t *thread) pin(core int) {
	var allowed, one unix.CPUSet
	one.Set(core)
	if t.id != 0 && unix.SchedGetaffinity(t.id, &allowed) == nil && unix.SchedSetaffinity(t.id, &one) == nil {
		t.allowed = &allowed
	}
}

func (t *thread) release() {
	if t.allowed != nil {
		_ = unix.SchedSetaffinity(t.id, t.allowed)
	}
	if t.id != 0 && !t.inChild {
		runtime.UnlockOSThread()
	}
	*t = thread{}
}
