package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/suite/starter"
)

const defaultSuiteFile = suite.DefaultFile

func suiteFileOf(args []string) string {
	if len(args) == 0 {
		return defaultSuiteFile
	}
	return args[0]
}

func initCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use: "init [KERNEL] [FILE]", Short: "Write a suite file to start from, for a kernel if you name its source",
		Example: "  kfarm init softmax.c\n  kfarm bench kfarm.yaml", Args: cobra.MaximumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			var kernel string
			if len(args) > 0 && suite.IsKernel(args[0]) {
				kernel, args = args[0], args[1:]
			}
			path := suiteFileOf(args)
			if len(args) > 1 || suite.IsKernel(path) {
				return badinput.Errorf("init takes one kernel, then the name of the suite file to write")
			}
			start, err := starter.Write(path, kernel)
			if errors.Is(err, fs.ErrExist) {
				return badinput.Errorf("%s exists, and is left as it is", path)
			} else if err != nil {
				return badinput.Mark(err)
			}
			written, text := map[string]string{"file": path}, "wrote "+report.Printable(path)+"\n"
			if start.ReferenceFile != "" {
				written["reference"] = filepath.Join(filepath.Dir(path), start.ReferenceFile)
			}
			if start.Next != "" {
				text += report.Printable(start.Next) + "\n"
			}
			return g.Print(written, text)
		},
	}
}

func validateCommand(g *globals) *cobra.Command {
	var printSchema bool
	cmd := &cobra.Command{
		Use: "validate [FILE]", Short: "Check a suite file and its kernels without running them",
		Example: "  kfarm validate\n  kfarm validate --schema > suite.schema.json", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if printSchema {
				_, err := os.Stdout.WriteString(suite.Schema())
				return err
			}
			var code checkout.Code
			if err := code.Load(cmd.Context(), suiteFileOf(args)); err != nil {
				return err
			}
			if err := cmp.Or(code.CheckSources(cmd.Context()), starter.CheckEntries(code.Suite)); err != nil {
				return badinput.Mark(err)
			}
			if err := starter.Compile(code.Suite); err != nil {
				return badinput.Mark(err)
			}
			for _, unused := range code.Suite.Unused {
				console.Warnf("%s", unused)
			}
			return g.Print(summarizeSuite(code.Suite), fmt.Sprintf("the suite %s is valid; it defines %s\n", code.Suite.Name, report.Counted(len(code.Suite.Jobs), "job", "jobs")))
		},
	}
	cmd.Flags().BoolVar(&printSchema, "schema", false, "print the JSON Schema of suite files, for editors")
	return cmd
}
