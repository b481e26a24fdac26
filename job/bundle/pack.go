package bundle

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

// Source says which files to pack. Exactly one of Commit and Files may be set; with neither it is the working tree.
type Source struct {
	// Dir is the top of the repository, or the directory that Files are relative to.
	Dir    string
	Commit string
	// Files are files and folders, whether or not git ignores them.
	Files []string
	// Omit are absolute paths of files on disk to leave out, such as assets. A commit has them all the same, but those in Git LFS only as pointers.
	Omit []string
	// OmitSuffix, if given, also leaves out the files on disk whose names end in it.
	OmitSuffix string
}

// Bundle is a packed source, in a file that goes away when it is closed.
type Bundle struct {
	Digest string
	// Withheld are the files that were left out because they look like credentials. A folder ends in a slash.
	Withheld []string

	manifest Manifest
	file     *os.File
}

// Reader reads the bundle's archive from its start.
func (b *Bundle) Reader() io.Reader { return io.NewSectionReader(b.file, 0, MaxArchiveBytes) }

// Close removes the bundle.
func (b *Bundle) Close() error {
	if b == nil {
		return nil
	}
	return b.file.Close()
}

// Pack makes a bundle. It keeps no times or owners, so the same content gives the same digest.
func Pack(ctx context.Context, source Source) (*Bundle, error) {
	return write(ctx, func(p *packer) error {
		p.omit, p.omitSuffix = source.Omit, source.OmitSuffix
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
	zipped := compress(file)
	p := &packer{ctx: ctx, archive: tar.NewWriter(zipped), seen: map[string]bool{}}
	if err = fill(p); err == nil {
		err = errors.Join(p.archive.Close(), zipped.Close())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Bundle{Digest: p.manifest.Digest(), Withheld: p.withheld, manifest: p.manifest, file: file}, nil
}

type packer struct {
	ctx      context.Context
	archive  *tar.Writer
	allowed  allowance
	seen     map[string]bool
	manifest Manifest

	omit, withheld []string
	omitSuffix     string
	screen         Screen
}

func (p *packer) add(header *tar.Header, content io.Reader) error {
	if p.seen[header.Name] {
		return nil
	}
	p.seen[header.Name] = true
	if err := errors.Join(p.ctx.Err(), p.allowed.admit(header)); err != nil {
		return err
	}
	if err := p.archive.WriteHeader(header); err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := io.CopyN(io.MultiWriter(p.archive, hash), content, header.Size); err != nil {
		return fmt.Errorf("%s: %w", header.Name, err)
	}
	p.manifest = append(p.manifest, entryOf(header, fmt.Sprintf("%x", hash.Sum(nil))))
	return nil
}

// withhold notes that a file or folder is left out.
func (p *packer) withhold(name string) {
	if !slices.Contains(p.withheld, name) {
		p.withheld = append(p.withheld, name)
	}
}

func (p *packer) addLink(name, target string) error {
	return p.add(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}, nil)
}

func (p *packer) addContent(name string, mode fs.FileMode, size int64, content io.Reader) error {
	return p.add(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: int64(plainMode(mode)), Size: size}, content)
}

// addFromDisk leaves out sockets, pipes and devices.
func (p *packer) addFromDisk(name, onDisk string, info fs.FileInfo) error {
	if slices.Contains(p.omit, onDisk) || p.omitSuffix != "" && strings.HasSuffix(name, p.omitSuffix) {
		return nil
	}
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

// addFiles takes a file that is named as the user's choice, and screens those that it finds in a named folder.
func (p *packer) addFiles(dir string, names []string) error {
	// Outside a repository nothing is tracked.
	tracked, _ := p.list(dir, "ls-files", "-z", "--recurse-submodules")
	chosen := setOf(tracked)
	for _, name := range names {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%s must be a relative path within %s", name, dir)
		}
		chosen[path.Clean(name)] = true
	}
	for _, name := range names {
		err := fs.WalkDir(os.DirFS(dir), path.Clean(name), func(name string, entry fs.DirEntry, err error) error {
			switch {
			case entry != nil && entry.IsDir() && entry.Name() == ".git":
				return fs.SkipDir
			case entry != nil && entry.IsDir() && name != "." && p.screen.isDataDir(filepath.Join(dir, name)):
				p.withhold(name + "/")
				return fs.SkipDir
			case err != nil || entry.IsDir():
				return err
			}
			if private := p.screen.Private(dir, name); private != "" && !chosen[name] {
				p.withhold(private)
				return nil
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

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
