package cpu

import (
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/attention"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/decode"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/linear"
)

// sizes is what a job's defines can set in the built-in kernels. backend.yaml lists the values.
type sizes struct {
	attention attention.Sizes
	linear    linear.Sizes
	decode    decode.Sizes
}

func (s *sizes) byName() map[string]*int {
	return map[string]*int{
		"forward_queries": &s.attention.ForwardQueries, "forward_keys": &s.attention.ForwardKeys,
		"backward_queries": &s.attention.BackwardQueries, "backward_keys": &s.attention.BackwardKeys,
		"backward_key_blocks": &s.attention.BackwardKeyBlocks,
		"matmul_rows":         &s.linear.Rows, "matmul_columns": &s.linear.Columns, "matmul_depth": &s.linear.Depth,
		"matmul_dot_rows":  &s.linear.DotRows,
		"project_prefetch": &s.decode.Prefetch, "project_item_kib": &s.decode.ItemKiB,
	}
}

func readSizes(defines job.Defines) (sizes, error) {
	s := sizes{attention.UsualSizes, linear.UsualSizes, decode.UsualSizes}
	given, err := kernels.Describe(backend.CPU).ReadSizes("CPU", defines)
	for name, value := range given {
		*s.byName()[name] = value
	}
	return s, err
}
