package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

const defaultSuiteFile = suite.DefaultFile

// starter runs as it is, so that the first run shows the whole path before anything is edited.
const starter = `# "kfarm validate" checks this file, and "kfarm run %[1]s" runs it.
project: %[2]s
suite: mine
# build: make bench        # once for each machine and content, never while timing
benchmarks:
  # Replace this with your own program, which "kfarm compare" needs. Its output's format is detected.
  - name: example
    op: matmul
    params: {m: 256, n: 256, k: 256}

  # - name: attention
  #   check: ./test        # must pass before any time counts
  #   command: ./bench --benchmark_format=json
`

func suiteFileOf(args []string) string {
	if len(args) == 0 {
		return defaultSuiteFile
	}
	return args[0]
}

func initCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "init [FILE]", Short: "Write a suite file to start from", Example: "  kfarm init\n  kfarm run kfarm.yaml", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := suiteFileOf(args)
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return badinput.Errorf("%s exists, and is left as it is", path)
			} else if err != nil {
				return badinput.Mark(err)
			}
			_, err = fmt.Fprintf(file, starter, report.Printable(path), strconv.Quote(filepath.Base(dir)))
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			return g.Print(map[string]string{"file": path}, "wrote "+path+"\n")
		},
	}
}

func validateCommand(g *globals) *cobra.Command {
	var printSchema bool
	cmd := &cobra.Command{
		Use: "validate [FILE]", Short: "Check a suite file without running it",
		Example: "  kfarm validate\n  kfarm validate --schema > suite.schema.json", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if printSchema {
				_, err := os.Stdout.WriteString(suite.Schema())
				return err
			}
			suite, err := suite.Load(suiteFileOf(args))
			if err != nil {
				return badinput.Mark(err)
			}
			return g.Print(summarizeSuite(suite), fmt.Sprintf("the suite %s is valid; it defines %d jobs\n", suite.Name, len(suite.Jobs)))
		},
	}
	cmd.Flags().BoolVar(&printSchema, "schema", false, "print the JSON Schema of suite files, for editors")
	return cmd
}
