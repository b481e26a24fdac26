package native

import (
	"os"
	"regexp"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

var (
	// plainFlag matches options that cannot make a compiler run another program or write elsewhere.
	plainFlag = regexp.MustCompile(`^-([DUIOlL].*|std=.*|m[\w.=+-]+|W[\w=-]+|g\d?|pthread|f(no-)?(openmp|fast-math|unroll-loops|math-errno|tree-vectorize|fp-contract=\w+))$`)
	// otherMachine is what a compiler may say of a source that is right for a machine with other headers, libraries or instructions.
	otherMachine = regexp.MustCompile(`No such file|not found|cannot find|undefined reference|referenced from|#error|target|unrecognized|unsupported|` +
		`not supported|bad value|unknown (argument|value|register)|invalid instruction|no such instruction|_Float16|__bf16|__fp16`)
)

// Check compiles p and holds its launches against its entries, but runs none of its code. It lets pass what
// depends on the machine, and programs that choose their own tools.
func Check(p *backend.Program) error {
	if p.Compiler != "" || slices.ContainsFunc(p.Flags, func(flag string) bool { return !plainFlag.MatchString(flag) }) ||
		slices.ContainsFunc(p.Sources, func(source string) bool { return languageOf(source) != languageC && languageOf(source) != languageCXX }) {
		return nil
	}
	dir, err := os.MkdirTemp("", "kfarm-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var built *library
	tools, err := findToolchain(p)
	if err == nil {
		built, err = tools.buildLibrary(dir, p)
	}
	if err != nil {
		if backend.CauseOf(err) != job.CauseBuild || otherMachine.MatchString(err.Error()) {
			return nil
		}
		return err
	}
	for i, l := range p.Launches {
		if _, err := built.Signatures[i].bind(l, p.Role); err != nil {
			return err
		}
	}
	return nil
}
