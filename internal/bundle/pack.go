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
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

// Source says which files to pack. Exactly one of Commit and Files may be set; with neither it is the working tree.
type Source struct {
	// Dir is the top of the repository, or the directory that Files are relative to.
	Dir    string
	Commit string
	// Files are files and folders, whether or not git ignores them.
	Files []string
}

// Bundle is a packed source, in a file that goes away when it is closed.
type Bundle struct {
	Digest string
	Size   int64
	file   *os.File
}

// Reader reads the bundle from its start.
func (b *Bundle) Reader() io.Reader { return io.NewSectionReader(b.file, 0, b.Size) }

// Close removes the bundle.
func (b *Bundle) Close() error { return b.file.Close() }

// Pack makes a bundle. It keeps no times or owners, so the same content gives the same digest.
func Pack(ctx context.Context, source Source) (*Bundle, error) {
	return write(ctx, func(p *packer) error {
		switch {
		case len(source.Files) > 0:
			return p.addFiles(source.Dir, source.Files)
		case source.Commit != "":
			return p.addCommit(source.Dir, "", source.Commit)
		default:
			return p.addWorkingTree(source.Dir, "")
		}
	})
}

// write makes a bundle of what fill adds.
func write(ctx context.Context, fill func(*packer) error) (*Bundle, error) {
	file, err := atomicfile.Scratch("")
	if err != nil {
		return nil, err
	}
	b, hash := &Bundle{file: file}, sha256.New()
	zipped := gzip.NewWriter(io.MultiWriter(sizeCounter{&b.Size}, file, hash))
	p := &packer{ctx: ctx, archive: tar.NewWriter(zipped), seen: map[string]bool{}}
	if err = fill(p); err == nil {
		err = errors.Join(p.archive.Close(), zipped.Close())
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.Digest = fmt.Sprintf("%x", hash.Sum(nil))
	return b, nil
}

type sizeCounter struct{ size *int64 }

func (c sizeCounter) Write(p []byte) (int, error) {
	if *c.size += int64(len(p)); *c.size > MaxPackedBytes {
		return 0, errTooLarge
	}
	return len(p), nil
}

type packer struct {
	ctx     context.Context
	archive *tar.Writer
	allowed allowance
	seen    map[string]bool
}

func (p *packer) add(header *tar.Header, content io.Reader) error {
	if p.seen[header.Name] {
		return nil
	}
	p.seen[header.Name] = true
	if err := errors.Join(p.ctx.Err(), p.allowed.admit(header)); err != nil {
		return err
	}
	if err := p.archive.WriteHeader(header); err != nil || header.Size == 0 {
		return err
	}
	_, err := io.CopyN(p.archive, content, header.Size)
	return err
}

func (p *packer) addLink(name, target string) error {
	return p.add(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}, nil)
}

func (p *packer) addContent(name string, mode fs.FileMode, size int64, content io.Reader) error {
	return p.add(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(plainMode(mode)), Size: size}, content)
}

// addFromDisk leaves out sockets, pipes and devices.
func (p *packer) addFromDisk(name, onDisk string, info fs.FileInfo) error {
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(onDisk)
		if err != nil {
			return err
		}
		return p.addLink(name, target)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(onDisk)
	if err != nil {
		return err
	}
	defer file.Close()
	return p.addContent(name, info.Mode(), info.Size(), file)
}

func (p *packer) addFiles(dir string, names []string) error {
	for _, name := range names {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%s must be a relative path within %s", name, dir)
		}
		err := fs.WalkDir(os.DirFS(dir), path.Clean(name), func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.Name() == ".git" && entry.IsDir() {
				return fs.SkipDir
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			return p.addFromDisk(name, filepath.Join(dir, name), info)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
