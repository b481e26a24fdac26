package native

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// readSources returns the text of those in C or C++, by name.
func readSources(p *backend.Program) (map[string]string, error) {
	texts := map[string]string{}
	for _, source := range p.Sources {
		file := filepath.Join(p.Dir, source)
		_, err := os.Stat(file)
		if language := languageOf(source); err == nil && (language == languageC || language == languageCXX) {
			var text []byte
			text, err = os.ReadFile(file)
			texts[source] = string(text)
		}
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, backend.Unbuilt("%s: %w", source, failure.Err)
		}
	}
	return texts, nil
}

var (
	// "omp simd" needs no library, and is always on.
	openMPUse = regexp.MustCompile(`(?m)(^\s*#\s*pragma\s+|_Pragma\s*\(\s*")omp\s+(parallel|for|task|sections|target|teams)|^\s*#\s*include\s*[<"]omp\.h`)
	inclusion = regexp.MustCompile(`(?m)^\s*#\s*include\s*[<"]([^>"\n]+)`)
)

// usesOpenMP looks in the sources, and in the headers of the user's own that they include.
func usesOpenMP(p *backend.Program, texts map[string]string) bool {
	folders, seen := slices.Concat(p.Include, flagValues(p.Flags, "-I")), map[string]bool{}
	var uses func(file, text string) bool
	uses = func(file, text string) bool {
		for _, match := range inclusion.FindAllStringSubmatch(text, -1) {
			for _, folder := range append([]string{filepath.Dir(file)}, folders...) {
				header := filepath.Join(folder, match[1])
				if seen[header] {
					continue
				}
				seen[header] = true
				if text, err := os.ReadFile(filepath.Join(p.Dir, header)); err == nil && uses(header, string(text)) {
					return true
				}
			}
		}
		return openMPUse.MatchString(text)
	}
	return slices.ContainsFunc(p.Sources, func(source string) bool { return uses(source, texts[source]) })
}
