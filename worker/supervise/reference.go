package supervise

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"syscall"

	"github.com/kernelfarm/kernelfarm/job"
)

// The tokens of a source file. The first group is a comment.
var (
	cToken      = regexp.MustCompile(`(?s)(//[^\n]*|/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|\w+|\S`)
	pythonToken = regexp.MustCompile(`(?s)(#[^\n]*|""".*?"""|'''.*?''')|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S`)
)

// referenceDigest tells apart the code that defines a user's operation, leaving out comments and spacing. It is
// empty for a built-in operation. A file that a build made, or that is missing, counts as empty.
func referenceDigest(dir string, spec job.Spec) string {
	if spec.Operation == nil || spec.Workspace == nil {
		return ""
	}
	// The files are the user's, so no link among them may lead elsewhere.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return ""
	}
	defer root.Close()
	hash := sha256.New()
	for _, name := range spec.Operation.Files {
		token := map[string]*regexp.Regexp{".py": pythonToken, ".c": cToken, ".cc": cToken, ".cpp": cToken, ".cxx": cToken}[path.Ext(name)]
		if token == nil {
			continue
		}
		for _, match := range token.FindAllSubmatch(readSource(root, path.Join(spec.Workspace.SuiteDir, name)), -1) {
			if match[1] == nil && string(match[0]) != "\uFEFF" {
				_, _ = fmt.Fprintf(hash, "%s\n", match[0])
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}

func readSource(root *os.Root, name string) []byte {
	const mostBytes = 4 << 20
	// A named pipe would block the opening.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, mostBytes))
	return content
}
