package native

import (
	"crypto/sha256"
	"debug/elf"
	"debug/macho"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// readCode gives the size of a library's machine code, and a digest of all that is loaded with it. Debugging
// information and the build's identifier are left out, since comments, line numbers and paths change them.
func readCode(file string) (size uint64, digest string) {
	hash := sha256.New()
	if f, err := elf.Open(file); err == nil {
		defer f.Close()
		for _, s := range f.Sections {
			if s.Flags&elf.SHF_ALLOC != 0 && s.Type != elf.SHT_NOTE && s.Type != elf.SHT_NOBITS {
				_, _ = io.Copy(hash, s.Open())
			}
			if s.Flags&elf.SHF_EXECINSTR != 0 {
				size += s.Size
			}
		}
	} else if f, err := macho.Open(file); err == nil {
		defer f.Close()
		const pureInstructions = 1 << 31
		for _, s := range f.Sections {
			// A section of zeros has no place in the file.
			if s.Offset != 0 {
				_, _ = io.Copy(hash, s.Open())
			}
			if s.Flags&pureInstructions != 0 {
				size += s.Size
			}
		}
		imported, _ := f.ImportedSymbols()
		_, _ = fmt.Fprint(hash, imported)
	} else {
		return 0, ""
	}
	return size, fmt.Sprintf("%x", hash.Sum(nil))
}

// facts gives no digest for a program that may load a library of the user's, whose code it would not cover.
func (l *library) facts(p *backend.Program) (facts job.Facts, code string) {
	if l.Digest == "" {
		return nil, ""
	}
	facts = job.Facts{job.FactCodeBytes: float64(l.CodeBytes)}
	isShared := func(source string) bool { return filepath.Ext(source) == ".so" || filepath.Ext(source) == ".dylib" }
	if slices.ContainsFunc(p.Sources, isShared) || flagValues(p.Flags, "-L") != nil {
		return facts, ""
	}
	called := []byte(l.Digest)
	for _, launch := range p.Launches {
		for _, arg := range launch.Args {
			called = fmt.Appendln(called, arg.Text, arg.Value)
		}
	}
	sum := sha256.Sum256(called)
	return facts, fmt.Sprintf("%x", sum[:16])
}
