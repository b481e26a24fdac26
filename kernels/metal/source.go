package metal

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
)

//go:embed msl
var embedded embed.FS

// sources is a variable so that tests can damage a kernel.
var sources fs.FS = embedded

// library is a file in msl/, specialised by macros.
type library struct{ file, defines string }

func newLibrary(file string, macros map[string]int) library {
	var defines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(macros)) {
		fmt.Fprintf(&defines, "#define %s %d\n", name, macros[name])
	}
	return library{file, defines.String()}
}

// entry is one kernel of a library.
type entry struct {
	library library
	name    string
}

func (l library) kernel(name string) entry { return entry{l, name} }

// source is the text to compile. Macros follow Apple's header, so that they cannot disturb it.
func (l library) source() (string, error) {
	var text strings.Builder
	text.WriteString("#include <metal_stdlib>\nusing namespace metal;\n" + l.defines)
	err := expand(&text, l.file, map[string]bool{})
	return text.String(), err
}

var includePattern = regexp.MustCompile(`^#include "(.+)"`)

// expand writes file with each header in place, once, since the compiler cannot open files.
// The line markers make its messages name the right one. Comments go, which leaves plain ASCII.
func expand(text *strings.Builder, file string, seen map[string]bool) error {
	if seen[file] {
		return nil
	}
	seen[file] = true
	content, err := fs.ReadFile(sources, "msl/"+file)
	if err != nil {
		return err
	}
	fmt.Fprintf(text, "#line 1 %q\n", file)
	for i, line := range strings.Split(string(content), "\n") {
		if include := includePattern.FindStringSubmatch(line); include != nil {
			if err := expand(text, include[1], seen); err != nil {
				return err
			}
			fmt.Fprintf(text, "#line %d %q\n", i+2, file)
		} else {
			code, _, _ := strings.Cut(strings.TrimPrefix(line, "#pragma once"), "//")
			text.WriteString(code + "\n")
		}
	}
	return nil
}
