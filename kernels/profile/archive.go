package profile

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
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
			if err := w.WriteHeader(&tar.Header{Name: "symbols/" + strings.TrimPrefix(file.path, "/"), Mode: 0o644, Size: int64(len(content))}); err != nil {
				return err
			}
			if _, err := w.Write(content); err != nil {
				return err
			}
		}
		return nil
	})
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
