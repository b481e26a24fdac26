// Package bundle packs a user's files for workers, which so need no git credentials, and unpacks them safely.
//
// A bundle travels as a gzipped tar. Its digest is the SHA-256 of its manifest, which lists the files by their own
// SHA-256, so that only new ones are uploaded. An archive that a user made by hand is named by its bytes instead.
package bundle

import (
	"archive/tar"
	"compress/gzip"
	"context"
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
	MaxUnpackedBytes = 2 << 30
	MaxFiles         = 200_000
	// MaxHandMadeBytes bounds an archive that is uploaded whole.
	MaxHandMadeBytes = 256 << 20
	// MaxArchiveBytes leaves room for the headers of a bundle that does not compress.
	MaxArchiveBytes = MaxUnpackedBytes + MaxFiles<<11
)

// ErrDamaged means that what arrived is not the bundle that was asked for.
var ErrDamaged = errors.New("the bundle does not match its digest")

// Verify checks an archive against a digest of either kind.
func Verify(archive io.ReaderAt, digest string) error {
	whole := func() io.Reader { return io.NewSectionReader(archive, 0, MaxArchiveBytes) }
	if sum, err := Sum(whole()); err != nil || sum == digest {
		return err
	}
	var manifest Manifest
	err := eachEntry(whole(), func(header *tar.Header, content io.Reader) error {
		sum, err := Sum(content)
		manifest = append(manifest, entryOf(header, sum))
		return err
	})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if manifest.Digest() != digest {
		return ErrDamaged
	}
	return nil
}

// Sum is the SHA-256 of content, in hexadecimal.
func Sum(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// SumFile is Sum for a file, which may be large enough to be worth interrupting.
func SumFile(ctx context.Context, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	return Sum(file)
}

var errTooLarge = fmt.Errorf("the files are past the limit of %d MiB or %d files; name a large input under \"assets\"", MaxUnpackedBytes>>20, MaxFiles)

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
