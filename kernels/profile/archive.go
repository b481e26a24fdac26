package profile

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// mostSymbolBytes bounds the files that are read or kept for their symbols. A framework's library is far larger.
const mostSymbolBytes = 64 << 20

func isSmallFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Size() <= mostSymbolBytes
}

// packSymbols keeps the sampled files under their whole paths, as perf's option --symfs wants them.
func packSymbols(archive string, files []*sampledFile) error {
	return writeArchive(archive, func(w *tar.Writer) error {
		room := mostSymbolBytes
		for _, file := range files {
			if !isSmallFile(file.path) {
				continue
			}
			content, err := os.ReadFile(file.path)
			if err != nil || len(content) > room {
				continue
			}
			room -= len(content)
			name := "symbols" + file.path
			if err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
				return err
			}
			if _, err := w.Write(content); err != nil {
				return err
			}
			// perf looks for a path in the namespace of whatever process now has the sampled one's number, but not for an identifier.
			if id := buildID(content); len(id) > 1 {
				link := fmt.Sprintf("symbols/.debug/.build-id/%x/%x/elf", id[:1], id[1:])
				if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeLink, Name: link, Linkname: name, Mode: 0o644}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func buildID(content []byte) []byte {
	const noteHeader = 16
	file, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return nil
	}
	section := file.Section(".note.gnu.build-id")
	if section == nil {
		return nil
	}
	note, _ := section.Data()
	return note[min(len(note), noteHeader):]
}

func writeArchive(path string, fill func(*tar.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	zipped, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // The level is valid.
	w := tar.NewWriter(zipped)
	err = fill(w)
	for _, closer := range []io.Closer{w, zipped, file} {
		err = cmp.Or(err, closer.Close())
	}
	return err
}
