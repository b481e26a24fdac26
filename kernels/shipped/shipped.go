// Package shipped holds the kernel sources that come with the program, which any suite can name as in
// "builtin:peer_torch.py". Their jobs need none of the user's files, so they run as built-in ones do, outside the sandbox.
package shipped

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

const prefix = "builtin:"

//go:embed *.py
var files embed.FS

// entryPattern finds the functions that a file offers.
var entryPattern = regexp.MustCompile(`(?m)^def ([a-z]\w*)\(`)

// Has reports whether a kernel, which may be nil, names a shipped source.
func Has(k *job.Kernel) bool {
	return k != nil && slices.ContainsFunc(k.Sources, func(source string) bool { return strings.HasPrefix(source, prefix) })
}

// Check refuses whatever would make a shipped kernel run code other than its own.
func Check(k *job.Kernel) error {
	if len(k.Sources) > 1 || k.Compiler != "" || k.Include != nil || k.Flags != nil {
		return errors.New("a built-in source stands alone, with no other source, compiler, include or flags")
	}
	text, err := files.ReadFile(strings.TrimPrefix(k.Sources[0], prefix))
	if err != nil {
		names, _ := fs.Glob(files, "*") // The pattern is well formed.
		return fmt.Errorf("there is no %s; the built-in sources are %s", k.Sources[0], prefix+strings.Join(names, ", "+prefix))
	}
	var entries []string
	for _, match := range entryPattern.FindAllSubmatch(text, -1) {
		entries = append(entries, string(match[1]))
	}
	for _, l := range k.Launches {
		if !slices.Contains(entries, l.Entry) {
			return fmt.Errorf("%s has no %s; it has %s", k.Sources[0], l.Entry, strings.Join(entries, ", "))
		}
	}
	return nil
}

// Unpack writes all the files into dir, and returns the name that source has there.
func Unpack(dir, source string) (string, error) {
	return strings.TrimPrefix(source, prefix), os.CopyFS(dir, files)
}
