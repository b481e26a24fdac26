package supervise

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/mask"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// Artifacts collects the files that the runners of one job send. They wait in unnamed files, so none outlives the worker.
type Artifacts struct {
	Keeping protocol.Keeping

	mutex sync.Mutex
	files []*received
}

type received struct {
	job.Artifact
	file    *os.File
	arrived int64
}

func (r *received) leaveOut(why string) {
	if r.file != nil {
		_ = r.file.Close()
	}
	r.file, r.LeftOut = nil, job.CleanReason(why)
}

// receiver amends the request, and returns what takes its runner's pieces. A runner is not trusted to keep to the limits.
func (s *Supervisor) receiver(request *protocol.Request) func(protocol.Piece) {
	a := s.Artifacts
	if a == nil || request.Job == nil || request.Build {
		return func(protocol.Piece) {}
	}
	request.Keeping = a.Keeping
	side := request.Job.SideName()
	var current *received
	return func(piece protocol.Piece) {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if piece.Offset == 0 {
			current = a.begin(side, piece, s.cacheOrAbove())
		}
		if current == nil || current.file == nil {
			return
		}
		if piece.LeftOut != "" || piece.Offset != current.arrived || current.arrived+int64(len(piece.Data)) > current.Size {
			current.leaveOut(cmp.Or(piece.LeftOut, "the runner sent it wrongly"))
		} else if _, err := current.file.Write(piece.Data); err != nil {
			current.leaveOut(notStored(err))
		}
		current.arrived += int64(len(piece.Data))
	}
}

func notStored(err error) string { return fmt.Sprintf("the machine could not hold it: %v", err) }

// begin replaces a file of the same name, which an earlier measurement of the job sent.
func (a *Artifacts) begin(side string, first protocol.Piece, dir string) *received {
	count, size := 0, int64(0)
	a.files = slices.DeleteFunc(a.files, func(r *received) bool {
		switch {
		case r.Side != side:
		case r.File == first.Name:
			r.leaveOut("")
			return true
		case r.file != nil:
			count, size = count+1, size+r.Size
		}
		return false
	})
	if len(a.files) >= 2*(job.MaxArtifacts+job.MaxLeftOut) {
		return nil
	}
	r := &received{Artifact: job.Artifact{Side: side, File: first.Name, Size: max(0, first.Size)}}
	var err error
	if first.LeftOut != "" {
		r.leaveOut(first.LeftOut)
	} else if count >= job.MaxArtifacts || r.Size > job.MaxArtifactBytes-size {
		r.leaveOut(fmt.Sprintf("a job keeps at most %d files and %d MiB", job.MaxArtifacts, job.MaxArtifactBytes>>20))
	} else if r.file, err = atomicfile.Scratch(dir); err != nil {
		r.leaveOut(notStored(err))
	}
	a.files = append(a.files, r)
	return r
}

// Discard forgets the files that have come, but for profiles.
func (a *Artifacts) Discard() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.files = slices.DeleteFunc(a.files, func(r *received) bool {
		if strings.HasPrefix(r.File, job.ProfileFolder) {
			return false
		}
		r.leaveOut("")
		return true
	})
}

// TakeArtifacts hands over each file that has come, with its secrets masked, and forgets it. One that is left out has no content.
// Call it between jobs, since masking would disturb a measurement.
func (s *Supervisor) TakeArtifacts(take func(job.Artifact, *io.SectionReader)) {
	if s.Artifacts == nil {
		return
	}
	s.Artifacts.mutex.Lock()
	defer s.Artifacts.mutex.Unlock()
	if len(s.Artifacts.files) == 0 {
		return
	}
	masker := s.Secrets.masker()
	for _, r := range s.Artifacts.files {
		if r.File = masker.Text(r.File); !job.IsArtifactName(r.File) {
			r.File = fmt.Sprintf("%.60q", r.File)
			r.leaveOut(cmp.Or(r.LeftOut, "its name is not a plain path"))
		}
		if r.file != nil && r.arrived != r.Size {
			r.leaveOut("the runner ended before it had sent it")
		}
		if r.file != nil {
			r.mask(masker, s.cacheOrAbove())
		}
		r.LeftOut = masker.Text(r.LeftOut)
		content := io.NewSectionReader(r.file, 0, r.Size)
		if r.file == nil {
			content = io.NewSectionReader(bytes.NewReader(nil), 0, 0)
		}
		take(r.Artifact, content)
		r.leaveOut("")
	}
	s.Artifacts.files = nil
}

// mask also gives the file its digest. It withholds a binary file with a secret, which masking would only damage.
func (r *received) mask(masker *mask.Masker, dir string) {
	stream, hash, binary := mask.Stream{Masker: masker}, sha256.New(), false
	masked, err := atomicfile.Scratch(dir)
	if err != nil {
		r.leaveOut(notStored(err))
		return
	}
	original := r.file
	defer original.Close()
	content, out, part := io.NewSectionReader(original, 0, r.Size), io.MultiWriter(masked, hash), make([]byte, 1<<20)
	r.file, r.Size = masked, 0
	for ended := false; !ended && err == nil; {
		n, readErr := content.Read(part)
		text := stream.Next(part[:n])
		if ended = readErr != nil; ended {
			text += stream.Rest()
		}
		binary, r.Size = binary || bytes.IndexByte(part[:n], 0) >= 0, r.Size+int64(len(text))
		if _, err = io.WriteString(out, text); ended && readErr != io.EOF { //nolint:errorlint // Read returns it bare.
			err = readErr
		}
	}
	switch {
	case err != nil:
		r.leaveOut(notStored(err))
	case stream.Found && binary:
		r.leaveOut("it holds a secret, and is not text")
	default:
		r.SHA256 = fmt.Sprintf("%x", hash.Sum(nil))
	}
}
