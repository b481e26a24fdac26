// Package bundle packs a user's files for workers, which so need no git credentials, and unpacks them safely.
package bundle

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// The limits on a bundle.
const (
	MaxPackedBytes   = 256 << 20
	MaxUnpackedBytes = 2 << 30
	MaxFiles         = 200_000
)

// ErrDamaged means that what arrived is not the bundle that was asked for.
var ErrDamaged = errors.New("the bundle does not match its digest")

// Copy copies a bundle, and checks its size and its digest.
func Copy(dst io.Writer, src io.Reader, digest string) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(dst, hash), io.LimitReader(src, MaxPackedBytes+1))
	switch {
	case err != nil:
		return err
	case size > MaxPackedBytes:
		return errTooLarge
	case fmt.Sprintf("%x", hash.Sum(nil)) != digest:
		return ErrDamaged
	}
	return nil
}

var errTooLarge = fmt.Errorf("the files are past the limit of %d MiB packed, %d MiB unpacked or %d files", MaxPackedBytes>>20, MaxUnpackedBytes>>20, MaxFiles)

// allowance counts entries against the limits, when packing and when unpacking alike.
type allowance struct{ files, bytes int64 }

func (a *allowance) admit(header *tar.Header) error {
	a.files, a.bytes = a.files+1, a.bytes+min(header.Size, MaxUnpackedBytes+1)
	switch {
	case a.files > MaxFiles || a.bytes > MaxUnpackedBytes:
		return errTooLarge
	case !fs.ValidPath(header.Name):
		return fmt.Errorf("the path %q leaves the folder", header.Name)
	case header.Typeflag == tar.TypeSymlink && (path.IsAbs(header.Linkname) || !fs.ValidPath(path.Join(path.Dir(header.Name), header.Linkname))):
		return fmt.Errorf("the link %s points out of the folder, to %s; have git ignore it, or choose files with --files", header.Name, header.Linkname)
	case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeSymlink:
		return fmt.Errorf("%s is neither a file nor a link", header.Name)
	}
	return nil
}

// Unpack writes a bundle's files into dir. No write can leave dir, even through a chain of links.
func Unpack(src io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return eachEntry(src, func(header *tar.Header, content io.Reader) error { return extract(root, header, content) })
}

// eachEntry visits a bundle's entries for as long as they keep the limits.
func eachEntry(src io.Reader, visit func(*tar.Header, io.Reader) error) error {
	unzipped, err := gzip.NewReader(src)
	if err != nil {
		return err
	}
	var allowed allowance
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = allowed.admit(header)
		}
		if err == nil {
			err = visit(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(header.Name), 0o755); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, plainMode(fs.FileMode(header.Mode)))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// plainMode keeps only whether a file can be run, as git does.
func plainMode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}
