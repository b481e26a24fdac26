// Package cubin reads the ELF files in which NVIDIA's compilers put machine code: their kernels, and the first values of their variables.
package cubin

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"strings"
)

// File is a parsed cubin.
type File struct {
	elf     *elf.File
	symbols []elf.Symbol
}

// Parse reads a cubin.
func Parse(image []byte) (*File, error) {
	parsed, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return nil, fmt.Errorf("the compiler's output is no cubin: %w", err)
	}
	symbols, err := parsed.Symbols()
	return &File{parsed, symbols}, err
}

func isKernel(s elf.Symbol) bool {
	const entryFlag = 0x10
	return elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Other&entryFlag != 0
}

// Kernels lists the symbols of the __global__ functions.
func (f *File) Kernels() (names []string) {
	for _, s := range f.symbols {
		if isKernel(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

func (f *File) symbol(name string) (elf.Symbol, bool) {
	for _, s := range f.symbols {
		if s.Name == name && int(s.Section) < len(f.elf.Sections) {
			return s, true
		}
	}
	return elf.Symbol{}, false
}

// data is empty for a section that is absent, or holds only zeros.
func data(section *elf.Section) []byte {
	if section == nil {
		return nil
	}
	content, _ := section.Data()
	return content
}

// Variable is the first value of a __device__ variable, or nil.
func (f *File) Variable(name string) []byte {
	s, ok := f.symbol(name)
	if content := data(f.elf.Sections[s.Section]); ok && s.Value+s.Size <= uint64(len(content)) {
		return content[s.Value : s.Value+s.Size]
	}
	return nil
}

// Code gives the size of a kernel's instructions, and a digest of them and of the constants and tables that they can read.
func (f *File) Code(kernel string) (size int, digest [sha256.Size]byte) {
	text := data(f.elf.Section(".text." + kernel))
	parts := [][]byte{text, data(f.elf.Section(".nv.constant2." + kernel)), data(f.elf.Section(".nv.constant3"))}
	for _, s := range f.symbols {
		// Strings hold the paths of files, which differ from job to job.
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && !strings.HasPrefix(s.Name, "$str") {
			parts = append(parts, f.Variable(s.Name))
		}
	}
	return len(text), sha256.Sum256(bytes.Join(parts, nil))
}
