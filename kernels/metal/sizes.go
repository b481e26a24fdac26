package metal

import (
	"cmp"
	"fmt"
)

const (
	// threadgroupBytes is the threadgroup memory of every Apple GPU.
	threadgroupBytes = 32 << 10
	// rowPadding follows each row of a tile there.
	rowPadding = 16
)

// sizes is what a job's defines give the built-in kernels, by names such as "forward_tile_rows". backend.yaml lists them.
type sizes struct {
	given map[string]int
	// misfit is set by sizes that their kernel cannot take.
	misfit error
}

func (s *sizes) or(name string, fallback int) int {
	if value, ok := s.given[name]; ok {
		return value
	}
	return fallback
}

func (s *sizes) refuse(format string, args ...any) {
	s.misfit = cmp.Or(s.misfit, fmt.Errorf(format, args...))
}

func (s *sizes) requireThreadgroupMemory(kernel string, bytes int) {
	if bytes > threadgroupBytes {
		s.refuse("the sizes %s_* need %d bytes of threadgroup memory in this case, and there are %d", kernel, bytes, threadgroupBytes)
	}
}
