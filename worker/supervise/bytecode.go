package supervise

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/python"
)

// bytecodeFilled says when Python was last asked, which spares most jobs its start. Only a size below 1 is an error.
var bytecodeFilled, _ = lru.New[string, time.Time](64)

// bytecodeDir serves all projects, so only the worker writes there.
func (s *Supervisor) bytecodeDir() string { return filepath.Join(s.Config.CacheDir, "bytecode") }

// fillBytecode only saves time. What is wrong with the machine's Python shows in the job.
func (s *Supervisor) fillBytecode(ctx context.Context, spec job.Spec) {
	const upgradesNoticedAfter = 10 * time.Minute
	config, modules := s.Config, python.Imports(spec)
	config.BytecodeDir = s.bytecodeDir()
	key := fmt.Sprint(config, modules)
	if last, _ := bytecodeFilled.Get(key); len(modules) > 0 && filepath.IsAbs(config.BytecodeDir) && time.Since(last) > upgradesNoticedAfter {
		_ = python.FillBytecode(ctx, config, runnerEnvironment(), modules)
		bytecodeFilled.Add(key, time.Now())
	}
}
