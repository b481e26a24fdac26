// Package artifact is how files leave a job. Code in the runner names them to a Keeper, which sends them to the
// worker just before the job's result, so that none is copied while something is timed. What a job leaves on disk
// vanishes with its sandbox.
package artifact

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// Keeper holds one job's files until it ends. No method fails: a file that cannot be kept is listed with the reason.
// A nil Keeper keeps nothing.
type Keeper struct {
	keeping protocol.Keeping
	ending  sync.Once

	mutex sync.Mutex
	atEnd []func()
	files []kept
	bytes int64
	// leftOut may be longer than is listed.
	leftOut []protocol.Piece
}

type kept struct {
	name string
	file *os.File
	size int64
}

// New returns nil if the worker wants no files.
func New(keeping protocol.Keeping) *Keeper {
	if keeping == "" {
		return nil
	}
	return &Keeper{keeping: keeping}
}

// WantsAll reports whether the files of a command that went well are wanted.
func (k *Keeper) WantsAll() bool { return k != nil && k.keeping == protocol.KeepAll }

// Keep keeps the file at path as name, such as job.ProfileFolder + "perf.data". The file may then be removed, but not rewritten.
func (k *Keeper) Keep(name, path string) { k.keepOpened(name, os.OpenFile, path) }

// KeepWithin is Keep for a file among the user's, whose links must not lead out of root.
func (k *Keeper) KeepWithin(root *os.Root, name string) { k.keepOpened(name, root.OpenFile, name) }

func (k *Keeper) keepOpened(name string, open func(string, int, fs.FileMode) (*os.File, error), path string) {
	if k == nil {
		return
	}
	// A named pipe would block the opening.
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		k.LeaveOut(name, fmt.Sprintf("it cannot be read: %v", cmp.Or(errors.Unwrap(err), err)))
		return
	}
	k.add(name, file)
}

// Write keeps what write produces as name.
func (k *Keeper) Write(name string, write func(io.Writer) error) {
	if k == nil {
		return
	}
	file, err := atomicfile.Scratch("")
	if err == nil {
		buffered := bufio.NewWriter(file)
		if err = errors.Join(write(buffered), buffered.Flush()); err == nil {
			k.add(name, file)
			return
		}
		_ = file.Close()
	}
	k.LeaveOut(name, fmt.Sprintf("it could not be written: %v", err))
}

func (k *Keeper) add(name string, file *os.File) {
	info, err := file.Stat()
	k.mutex.Lock()
	defer k.mutex.Unlock()
	piece := protocol.Piece{Name: name}
	switch {
	case err != nil || !info.Mode().IsRegular():
		piece.LeftOut = "it is not a plain file"
	case !job.IsArtifactName(name):
		piece.LeftOut = "its name is too long, or is not plain text"
	case len(k.files) == job.MaxArtifacts:
		piece.Size, piece.LeftOut = info.Size(), fmt.Sprintf("a job keeps at most %d files", job.MaxArtifacts)
	case k.bytes+info.Size() > job.MaxArtifactBytes:
		piece.Size, piece.LeftOut = info.Size(), fmt.Sprintf("a job keeps at most %d MiB", job.MaxArtifactBytes>>20)
	default:
		k.files, k.bytes = append(k.files, kept{name, file, info.Size()}), k.bytes+info.Size()
		return
	}
	_ = file.Close()
	k.leftOut = append(k.leftOut, piece)
}

// LeaveOut lists a file that is not kept.
func (k *Keeper) LeaveOut(name, why string) {
	if k == nil {
		return
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.leftOut = append(k.leftOut, protocol.Piece{Name: name, LeftOut: why})
}

// AtEnd has keep called when the job ends. If the job runs out of time, that is while it still runs.
func (k *Keeper) AtEnd(keep func()) {
	if k == nil {
		return
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.atEnd = append(k.atEnd, keep)
}

// End sends the files. A second call only waits for the first.
func (k *Keeper) End(send func(protocol.Piece)) {
	if k == nil {
		return
	}
	k.ending.Do(func() {
		k.mutex.Lock()
		atEnd := k.atEnd
		k.mutex.Unlock()
		for _, keep := range atEnd {
			keep()
		}
		k.mutex.Lock()
		defer k.mutex.Unlock()
		for _, f := range k.files {
			f.send(send)
		}
		if more := len(k.leftOut) - job.MaxLeftOut; more > 0 {
			k.leftOut = k.leftOut[:job.MaxLeftOut]
			k.leftOut[job.MaxLeftOut-1].LeftOut += fmt.Sprintf("; %d more files are left out", more)
		}
		for _, piece := range k.leftOut {
			send(piece)
		}
	})
}

func (f kept) send(send func(protocol.Piece)) {
	defer f.file.Close()
	for offset := int64(0); offset == 0 || offset < f.size; offset += protocol.PieceBytes {
		piece := protocol.Piece{Name: f.name, Size: f.size, Offset: offset, Data: make([]byte, min(f.size-offset, protocol.PieceBytes))}
		if _, err := f.file.ReadAt(piece.Data, offset); err != nil {
			piece.Data, piece.LeftOut = nil, fmt.Sprintf("it could not be read to its end: %v", err)
		}
		if send(piece); piece.LeftOut != "" {
			return
		}
	}
}
