package bundle

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// MaxManifestBytes bounds a manifest's text.
const MaxManifestBytes = 64 << 20

// IsDigest reports whether text is a SHA-256 as the farm writes it.
var IsDigest = regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString

// Entry is a file or a link in a bundle.
type Entry struct {
	Name string
	// Link is the target of a link, which has none of the other fields.
	Link   string
	Mode   fs.FileMode
	Size   int64
	Digest string
}

func entryOf(header *tar.Header, digest string) Entry {
	if header.Typeflag == tar.TypeSymlink {
		return Entry{Name: header.Name, Link: header.Linkname}
	}
	return Entry{Name: header.Name, Mode: plainMode(fs.FileMode(header.Mode)), Size: header.Size, Digest: digest}
}

func (e Entry) header() *tar.Header {
	if e.Link != "" {
		return &tar.Header{Typeflag: tar.TypeSymlink, Name: e.Name, Linkname: e.Link}
	}
	return &tar.Header{Typeflag: tar.TypeReg, Name: e.Name, Mode: int64(e.Mode), Size: e.Size}
}

// Manifest lists a bundle's entries, in any order.
type Manifest []Entry

// writeText gives two fields an entry, each ended by NUL, since a name may hold any other byte.
func (m Manifest) writeText(w io.Writer) error {
	text := bufio.NewWriter(w)
	for _, e := range slices.SortedFunc(slices.Values(m), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }) {
		if e.Link != "" {
			_, _ = fmt.Fprintf(text, "%s\x00link %s\x00", e.Name, e.Link)
		} else {
			_, _ = fmt.Fprintf(text, "%s\x00%o %d %s\x00", e.Name, e.Mode, e.Size, e.Digest)
		}
	}
	return text.Flush()
}

// Digest names the bundle.
func (m Manifest) Digest() string {
	hash := sha256.New()
	_ = m.writeText(hash) // A hash takes every write.
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Contents lists the distinct digests of the files that are not empty.
func (m Manifest) Contents() []string {
	var digests []string
	for _, e := range m {
		if e.Size > 0 {
			digests = append(digests, e.Digest)
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// Encode writes the manifest, gzipped.
func (m Manifest) Encode(w io.Writer) error {
	zipped := gzip.NewWriter(w)
	return errors.Join(m.writeText(zipped), zipped.Close())
}

// DecodeManifest reads what Encode wrote, and holds it to the limits on a bundle.
func DecodeManifest(r io.Reader) (Manifest, error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	var m Manifest
	var allowed allowance
	for text := bufio.NewReader(io.LimitReader(unzipped, MaxManifestBytes)); ; {
		name, err := text.ReadString(0)
		if errors.Is(err, io.EOF) && name == "" {
			return m, nil
		}
		description, descriptionErr := text.ReadString(0)
		if err := errors.Join(err, descriptionErr); err != nil {
			return nil, fmt.Errorf("the list of files is cut short, or longer than %d MiB: %w", MaxManifestBytes>>20, err)
		}
		e, err := parseEntry(name[:len(name)-1], description[:len(description)-1])
		if err == nil {
			err = allowed.admit(e.header())
		}
		if err != nil {
			return nil, err
		}
		m = append(m, e)
	}
}

func parseEntry(name, description string) (Entry, error) {
	e := Entry{Name: name}
	if target, isLink := strings.CutPrefix(description, "link "); isLink && target != "" {
		e.Link = target
	} else if _, err := fmt.Sscanf(description, "%o %d %s", &e.Mode, &e.Size, &e.Digest); err != nil || e.Size < 0 || e.Mode != plainMode(e.Mode) || !IsDigest(e.Digest) {
		return e, fmt.Errorf("the entry for %.200q is neither a file nor a link", name)
	}
	return e, nil
}

// WriteArchive writes the entries in their present order. content is called for each file that is not empty.
func (m Manifest) WriteArchive(w io.Writer, content func(io.Writer, Entry) error) error {
	zipped := compress(w)
	archive := tar.NewWriter(zipped)
	for _, e := range m {
		err := archive.WriteHeader(e.header())
		if err == nil && e.Size > 0 {
			err = content(archive, e)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// compress favours speed, since no archive of ours is kept.
func compress(w io.Writer) *gzip.Writer {
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
	return zipped
}
