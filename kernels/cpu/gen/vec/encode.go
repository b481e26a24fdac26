package vec

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// arm64Assemblers read Arm's syntax on standard input and write ELF. The first one installed is used.
var arm64Assemblers = [][]string{
	{"aarch64-linux-gnu-as"},
	{"clang", "--target=aarch64-linux-gnu", "-c", "-x", "assembler", "-"},
}

// encodeARM64 has a real assembler encode the instructions, most of which Go's does not know.
func encodeARM64(instructions []string) ([]uint32, error) {
	dir, err := os.MkdirTemp("", "vec")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	object := filepath.Join(dir, "neon.o")
	if err := assemble(".arch armv8.2-a+dotprod+fp16\n"+strings.Join(instructions, "\n")+"\n", object); err != nil {
		return nil, err
	}
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, words := file.Section(".text"), make([]uint32, len(instructions))
	if text == nil || text.Size != uint64(4*len(words)) {
		return nil, errors.New("each call of Neon must give exactly one instruction")
	}
	return words, binary.Read(text.Open(), binary.LittleEndian, words)
}

func assemble(source, object string) error {
	for _, argv := range arm64Assemblers {
		if _, err := exec.LookPath(argv[0]); err != nil {
			continue
		}
		command := exec.Command(argv[0], argv[1:]...)
		command.Args = append(command.Args, "-o", object)
		command.Stdin = strings.NewReader(source)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", argv[0], err, output)
		}
		return nil
	}
	return errors.New("encoding NEON needs aarch64-linux-gnu-as or clang")
}
