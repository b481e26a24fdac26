package cli

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/report"
)

// printStepsOf finds the steps in the series that input holds.
func (g *globals) printStepsOf(ctx context.Context, input io.Reader) error {
	series, err := formats.ReadSeries(input)
	if err != nil {
		return badinput.Errorf("standard input: %s", report.Printable(err.Error()))
	}
	found := make([][]steps.Step, len(series))
	parallel.For(len(series), func(i int) {
		if ctx.Err() == nil {
			found[i] = steps.Find(series[i].Values)
		}
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	indexes := map[string][]int{}
	table := report.Table{Header: []string{"NAME", "INDEX", "EARLIEST", "LATEST", "BEFORE", "AFTER", "CHANGE"}}
	for i, one := range series {
		indexes[one.Name] = []int{}
		for _, step := range found[i] {
			indexes[one.Name] = append(indexes[one.Name], step.Index)
			var change string
			if percent := 100 * (step.After - step.Before) / math.Abs(step.Before); !math.IsInf(percent, 0) {
				change = fmt.Sprintf("%+.3g%%", percent)
			}
			table.Add(one.Name, fmt.Sprint(step.Index), fmt.Sprint(step.Earliest), fmt.Sprint(step.Latest),
				fmt.Sprintf("%.6g", step.Before), fmt.Sprintf("%.6g", step.After), change)
		}
	}
	if len(table.Rows) == 0 {
		return g.Print(indexes, "no steps found\n")
	}
	return g.Print(indexes, table.String())
}
