package metal

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/gpu"
)

// digest stands for a program's machine code, which Metal does not show, by all that the compiler and the
// GPU are given. So an equal digest means equal code, but an edit that compiles to the same code changes it.
func (d *device) digest(p *program) string {
	hash, known := sha256.New(), map[library]int{}
	fmt.Fprintln(hash, d.info.Chip, d.info.Driver)
	for _, l := range slices.Concat(p.setup, p.iteration) {
		if known[l.library] == 0 {
			known[l.library] = len(known) + 1
			source, _ := l.library.source() // It has been compiled.
			fmt.Fprintf(hash, "%v %q\n", l.library.options, bareSource(source))
		}
		fmt.Fprintf(hash, "%d %s %x %v %v %v\n", known[l.library], l.name, l.arguments, l.groups, l.threads, l.ownEncoder)
		for _, operand := range l.operands {
			fmt.Fprintln(hash, nameOf(operand), operand.Offset)
		}
		if c := l.declared; c != nil {
			fmt.Fprintln(hash, c.Grid, c.Block, c.SharedBytes, c.Constants)
			for _, arg := range c.Args {
				fmt.Fprintln(hash, arg.Type, arg.Value)
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

func nameOf(a gpu.Address) string {
	if a.Tensor == nil {
		return ""
	}
	return a.Tensor.Name
}

var (
	// literalOrComment has numbers too, since an apostrophe may part their digits.
	literalOrComment = regexp.MustCompile(`\b\d[\w']*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//.*|/\*(?s:.*?)\*/`)
	// positional matches what could make a line's number, or what looks like a comment, part of the code.
	positional = regexp.MustCompile(`__LINE__|__FILE|__builtin_(LINE|FILE|COLUMN)|R"`)
)

// bareSource leaves out comments, line markers, indentation and empty lines.
func bareSource(source string) string {
	spliced := strings.NewReplacer("\\\n", "", "\\\r\n", "").Replace(source)
	if positional.MatchString(spliced) {
		return source
	}
	spliced = literalOrComment.ReplaceAllStringFunc(spliced, func(match string) string {
		if match[0] == '/' {
			return " "
		}
		return match
	})
	var bare strings.Builder
	for line := range strings.Lines(spliced) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#line ") {
			bare.WriteString(line + "\n")
		}
	}
	return bare.String()
}
