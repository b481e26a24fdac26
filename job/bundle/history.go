package bundle

import (
	"archive/tar"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// PackHistory makes one bundle of many commits. Each version of a file is in it once, as PATH@FIRST-LAST,
// where FIRST and LAST are the positions of the commits that have it. omit is as in Source.
func PackHistory(ctx context.Context, dir string, commits []string, omit ...string) (*Bundle, error) {
	return write(ctx, func(p *packer) error {
		p.omit = omit
		versions, err := p.versionsOf(dir, "", commits)
		if err != nil {
			return err
		}
		readers := map[string]*blobReader{}
		defer func() {
			for _, blobs := range readers {
				blobs.close()
			}
		}()
		for _, v := range versions {
			if readers[v.repository] == nil {
				blobs, err := p.openBlobs(v.repository)
				if err != nil {
					return err
				}
				readers[v.repository] = blobs
			}
			if err := p.addBlob(readers[v.repository], v.blob, fmt.Sprintf("%s@%d-%d", v.name, v.first, v.last)); err != nil {
				return err
			}
		}
		return nil
	})
}

// FromHistory makes the bundle of the commit at a position. It takes one pass, and needs no git.
func FromHistory(ctx context.Context, history io.Reader, position int) (*Bundle, error) {
	return write(ctx, func(p *packer) error {
		return eachEntry(history, func(header *tar.Header, content io.Reader) error { return p.addVersion(header, content, position) })
	})
}

func (p *packer) addVersion(header *tar.Header, content io.Reader, position int) error {
	at := max(0, strings.LastIndexByte(header.Name, '@'))
	name, span := header.Name[:at], header.Name[at:]
	var first, last int
	switch _, err := fmt.Sscanf(span, "@%d-%d", &first, &last); {
	case err != nil:
		return fmt.Errorf("%q is not of the form PATH@FIRST-LAST", header.Name)
	case position < first || position > last:
		return nil
	case header.Typeflag == tar.TypeSymlink:
		return p.addLink(name, header.Linkname)
	default:
		return p.addContent(name, fs.FileMode(header.Mode), header.Size, content)
	}
}

// version is a file or a submodule, for as long as it stays the same.
type version struct {
	blob
	// name is its path in the bundle.
	name        string
	first, last int
}

// versionsOf follows each file through commits, of which "" has none. It reads only what each commit changes.
func (p *packer) versionsOf(dir, prefix string, commits []string) ([]version, error) {
	const gitSubmodule = 0o160000
	changes, err := p.changesOf(dir, commits)
	if err != nil {
		return nil, err
	}
	var files []version
	submodules := map[string][]string{}
	for _, v := range changes {
		if v.mode != gitSubmodule {
			v.name = path.Join(prefix, v.name)
			files = append(files, v)
			continue
		}
		if wanted, err := p.wantsSubmodule(dir, prefix, v.name, commits[v.first], v.id); err != nil {
			return nil, err
		} else if !wanted {
			continue
		}
		if submodules[v.name] == nil {
			submodules[v.name] = make([]string, len(commits))
		}
		for position := v.first; position <= v.last; position++ {
			submodules[v.name][position] = v.id
		}
	}
	for _, name := range slices.Sorted(maps.Keys(submodules)) {
		onDisk, inBundle := filepath.Join(dir, name), path.Join(prefix, name)
		inner, err := p.versionsOf(onDisk, inBundle, submodules[name])
		if err != nil {
			return nil, err
		}
		files = append(files, inner...)
	}
	return files, nil
}

func (p *packer) changesOf(dir string, commits []string) ([]version, error) {
	// The name of the empty tree depends on the repository's hash function.
	printed, err := p.list(dir, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return nil, err
	}
	emptyTree := strings.TrimSpace(strings.Join(printed, ""))
	var versions []version
	current, previous := map[string]int{}, emptyTree
	for position, commit := range commits {
		commit = cmp.Or(commit, emptyTree)
		if commit == previous {
			continue
		}
		records, err := p.list(dir, "diff-tree", "-z", "-r", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "--end-of-options", previous, commit)
		if err != nil {
			return nil, err
		}
		for record := range slices.Chunk(records, 2) {
			name := record[len(record)-1]
			v := version{blob: blob{repository: dir, path: name}, name: name, first: position, last: len(commits) - 1}
			var oldMode, oldID string
			if _, err := fmt.Sscanf(record[0], "%s %o %s %s", &oldMode, &v.mode, &oldID, &v.id); err != nil {
				return nil, fmt.Errorf("git diff-tree printed %q: %w", record[0], err)
			}
			if i, existed := current[v.name]; existed {
				versions[i].last = position - 1
				delete(current, v.name)
			}
			if deleted := v.mode == 0; !deleted {
				current[v.name], versions = len(versions), append(versions, v)
			}
		}
		if len(versions) > MaxFiles {
			return nil, errTooLarge
		}
		previous = commit
	}
	return versions, nil
}
