package starter

import (
	"fmt"
	"path/filepath"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/native"
	"github.com/kernelfarm/kernelfarm/kernels/program"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Compile refuses C or C++ that this machine's compiler does, or whose arguments do not fit. It tries each kernel,
// reference and generator in the first case of each type. Those after a build may need what that makes, and are left out.
func Compile(s *suite.Suite) error {
	dir, err := filepath.Abs(filepath.Dir(s.Path))
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, spec := range s.All().Jobs(s.All().Backends(), suite.Settings{}) {
		if spec.Kind() != job.KindSource || spec.Workspace != nil && spec.Workspace.Build != "" {
			continue
		}
		programs, err := program.All(spec)
		if err != nil {
			return err
		}
		for _, p := range programs {
			key := fmt.Sprint(spec.Op, p.Role, p.DType)
			if p.Role == "" {
				key += fmt.Sprint(spec.Variant, p.Sources)
			}
			if seen[key] || p.Framework != "" || p.Role == "" && spec.Backend != backend.CPU {
				continue
			}
			seen[key], p.Dir = true, dir
			if err := native.Check(p); err != nil {
				return err
			}
		}
	}
	return nil
}
