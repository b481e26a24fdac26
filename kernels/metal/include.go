package metal

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// largestSource stops headers that include each other many times over.
const largestSource = 32 << 20

// inliner writes source with its headers in place, since the compiler cannot open files.
// Line markers make the compiler's messages name the right file and line.
type inliner struct {
	strings.Builder
	read func(name string) ([]byte, error)
	// folders are searched after that of the including file.
	folders []string
	// open lists the files that are being written, and conditions counts the #ifs around this point.
	open       []string
	conditions int
	// finished holds the files with "#pragma once" that the compiler is sure to have seen.
	finished map[string]bool
}

var (
	directivePattern = regexp.MustCompile(`^\s*#\s*(include|import|if|el|endif|pragma\s+once)\s*(?:(["<])([^">]+)[">])?`)
	// Strings and line comments are matched so that a "/*" inside one opens nothing.
	commentPattern = regexp.MustCompile(`(?s)"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/`)
	oncePattern    = regexp.MustCompile(`(?m)^\s*#\s*pragma\s+once`)
	lineEnds       = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", " ")
)

func (w *inliner) file(name string) error {
	content, err := w.read(name)
	if err != nil {
		return err
	}
	return w.write(name, content)
}

func (w *inliner) write(name string, content []byte) error {
	if w.finished[name] || slices.Contains(w.open, name) {
		return nil
	}
	if w.Len()+len(content) > largestSource {
		return fmt.Errorf("%s: the source with its headers is past the limit of %d MB", name, largestSource>>20)
	}
	w.open = append(w.open, name)
	defer func() { w.open = w.open[:len(w.open)-1] }()

	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	text = commentPattern.ReplaceAllStringFunc(lineEnds.Replace(text), blankComment)
	if oncePattern.MatchString(text) {
		if w.finished == nil {
			w.finished = map[string]bool{}
		}
		w.finished[name] = w.conditions == 0
		fmt.Fprintf(w, "#ifndef KFARM_ONCE_%x\n#define KFARM_ONCE_%[1]x\n", name)
		defer fmt.Fprint(w, "#endif\n")
	}
	fmt.Fprintf(w, "#line 1 %q\n", name)
	for i, line := range strings.Split(text, "\n") {
		if err := w.line(name, i+1, line); err != nil {
			return err
		}
	}
	return nil
}

// blankComment hides the directives that a comment may hold, and moves nothing.
func blankComment(match string) string {
	if strings.HasPrefix(match, "/*") {
		return strings.ReplaceAll(match, "#", " ")
	}
	return match
}

func (w *inliner) line(file string, number int, line string) (err error) {
	m := directivePattern.FindStringSubmatch(line)
	switch {
	case m == nil:
		w.WriteString(line + "\n")
		return nil
	case m[3] != "" && (m[1] == "include" || m[1] == "import"):
		err = w.include(file, m[3], m[2] == "<", line[len(m[0]):])
	case strings.HasPrefix(m[1], "pragma"):
		w.WriteString(line[len(m[0]):] + "\n")
		return nil
	default:
		w.conditions += map[string]int{"if": 1, "endif": -1}[m[1]]
		w.WriteString(line + "\n")
		// A branch that is left out takes its markers with it, so the next needs its own.
		if m[1] == "if" || strings.HasSuffix(line, `\`) || strings.Contains(line, "/*") && !strings.Contains(line, "*/") {
			return nil
		}
	}
	fmt.Fprintf(w, "#line %d %q\n", number+1, file)
	return err
}

// include leaves a missing header to the compiler, which knows whether its #if holds.
func (w *inliner) include(from, header string, angled bool, rest string) error {
	folders := w.folders
	if !angled {
		folders = slices.Concat([]string{path.Dir(from)}, folders)
	}
	for _, folder := range folders {
		name := path.Join(folder, header)
		if content, err := w.read(name); !errors.Is(err, fs.ErrNotExist) && !path.IsAbs(header) {
			if err != nil {
				fmt.Fprintf(w, "#error %q%s\n", err, rest)
				return nil
			}
			err = w.write(name, content)
			w.WriteString(rest + "\n")
			return err
		}
	}
	if angled && fs.ValidPath(header) || strings.HasPrefix(header, "metal_") {
		fmt.Fprintf(w, "#include <%s>%s\n", header, rest)
	} else {
		fmt.Fprintf(w, "#error %q%s\n", header+" is not among the suite's files, beside this one or in an include folder", rest)
	}
	return nil
}
