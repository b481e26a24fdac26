package command

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Waiting for the reader costs a write some microseconds. A command may pay that so many times, and so many more each second.
	orderedWrites, orderedPerSecond = 2500, 200
	// Any user may have a pipe of this size, and the usual one is a sixteenth.
	widePipe = 1 << 20
)

// widen makes t's pipe an ordinary one, so that a command which prints much is not slowed.
func (t *tap) widen() {
	if conn, err := t.SyscallConn(); err == nil {
		// The command shares these settings. One that has ended needs none.
		_ = conn.Control(func(fd uintptr) {
			if flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0); err == nil {
				_, _ = unix.FcntlInt(fd, unix.F_SETFL, flags&^unix.O_DIRECT)
			}
			if _, err := unix.FcntlInt(fd, unix.F_SETPIPE_SZ, widePipe); err != nil {
				_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, widePipe/16)
			}
		})
	}
}

// connectInOrder gives each tap a pipe that holds a single write. A second write to it then waits until the first has been
// read, and epoll lists the pipes in the order in which they were filled, which is the order of all writes.
func connectInOrder(taps []*tap) (connected bool) {
	poller, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return false
	}
	opened := []int{poller}
	defer func() {
		if !connected {
			for _, fd := range opened {
				_ = unix.Close(fd)
			}
		}
	}()
	pipes := make([][2]int, len(taps))
	for i := range pipes {
		// O_DIRECT keeps writes apart.
		if unix.Pipe2(pipes[i][:], unix.O_CLOEXEC|unix.O_DIRECT) != nil {
			return false
		}
		opened = append(opened, pipes[i][:]...)
		_, err := unix.FcntlInt(uintptr(pipes[i][0]), unix.F_SETPIPE_SZ, os.Getpagesize())
		event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(i)}
		if errors.Join(err, unix.SetNonblock(pipes[i][0], true), unix.EpollCtl(poller, unix.EPOLL_CTL_ADD, pipes[i][0], &event)) != nil {
			return false
		}
	}
	for i, t := range taps {
		t.File = os.NewFile(uintptr(pipes[i][1]), "output")
	}
	go drain(poller, pipes, taps)
	return true
}

func drain(poller int, pipes [][2]int, taps []*tap) {
	defer unix.Close(poller)
	events, buffer := make([]unix.EpollEvent, len(taps)), make([]byte, 128<<10)
	start, writes, wide := time.Now(), 0.0, make([]bool, len(taps))
	// pass reports whether the pipe is still of use.
	pass := func(event unix.EpollEvent) bool {
		for {
			n, err := unix.Read(pipes[event.Fd][0], buffer)
			if n <= 0 {
				return errors.Is(err, unix.EAGAIN)
			}
			if _, err := (tapWriter{taps[event.Fd]}).Write(buffer[:n]); err != nil {
				return false
			}
			if wide[event.Fd] {
				continue
			}
			if writes++; writes > orderedWrites+orderedPerSecond*time.Since(start).Seconds() {
				taps[event.Fd].widen()
				wide[event.Fd], writes = true, 0
				continue
			}
			// The next write has an event of its own, unless the command has made its pipe larger.
			if size, _ := unix.FcntlInt(uintptr(pipes[event.Fd][0]), unix.F_GETPIPE_SZ, 0); size <= os.Getpagesize() && n < len(buffer) && event.Events&unix.EPOLLHUP == 0 {
				return true
			}
		}
	}
	for open := len(taps); open > 0; {
		// Only a signal makes it fail.
		n, _ := unix.EpollWait(poller, events, -1)
		for _, event := range events[:max(0, n)] {
			if !pass(event) {
				_ = unix.EpollCtl(poller, unix.EPOLL_CTL_DEL, pipes[event.Fd][0], nil)
				_ = unix.Close(pipes[event.Fd][0])
				close(taps[event.Fd].ended)
				open--
			}
		}
	}
}
