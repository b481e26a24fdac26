package python

import (
	"context"
	"os/exec"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

// Imports lists the installed modules that a job's hosts import in the machine's own Python, in order.
func Imports(spec job.Spec) (modules []string) {
	programs := []*job.Kernel{spec.Kernel}
	if o := spec.Operation; o != nil {
		programs = append(programs, o.Reference, o.Generator)
		if o.Module != "" {
			programs = append(programs, &job.Kernel{Framework: "torch"})
		}
	}
	needed := map[string][]string{"numpy": {"numpy.random"}, "torch": {"numpy.random", "torch"}, "triton": {"numpy.random", "torch", "triton"}, "mlx": {"numpy.random"}}
	for _, p := range programs {
		if p != nil && p.Compiler == "" {
			modules = append(modules, needed[p.Framework]...)
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// FillBytecode compiles into config.BytecodeDir what the machine's own Python lacks for those modules. It runs none of the
// user's code, so it needs no sandbox.
func FillBytecode(ctx context.Context, config protocol.Config, environment, modules []string) error {
	interpreter, err := findInterpreter(config, "", "")
	if err != nil {
		return err
	}
	script, err := hostFiles.ReadFile("kfarm_host/bytecode.py")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, interpreter, append([]string{"-B", "-c", string(script), config.BytecodeDir}, modules...)...)
	// Away from any project, whose own settings would choose the interpreter.
	cmd.Dir, cmd.Env = "/", environment
	return cmd.Run()
}
