package cuda

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// tuning is the sizes that a job gives the built-in kernels, by names such as "forward_stream_rows". backend.yaml lists them.
type tuning struct {
	given map[string]int
	// misfit is set by a size that its kernel cannot take. The time would otherwise be that of other sizes.
	misfit error
}

func newTuning(defines job.Defines) (*tuning, error) {
	given, err := kernels.Describe(backend.CUDA).ReadSizes("CUDA", defines)
	return &tuning{given: given}, err
}

// apply overwrites those of a kernel's sizes that have been given. A kernel that then adjusts its sizes calls requireKept.
func (t *tuning) apply(kernel string, sizes map[string]*int) (requireKept func()) {
	for name, size := range sizes {
		if value, ok := t.given[kernel+"_"+name]; ok {
			*size = value
		}
	}
	return func() {
		for _, name := range slices.Sorted(maps.Keys(sizes)) {
			if value, ok := t.given[kernel+"_"+name]; ok && *sizes[name] != value {
				t.misfit = cmp.Or(t.misfit, fmt.Errorf("%s_%s=%d does not fit this case, this GPU and the other sizes; %d would", kernel, name, value, *sizes[name]))
			}
		}
	}
}

// refuse notes that the sizes given for a kernel, if there are any, cannot run together.
func (t *tuning) refuse(kernel string) {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(t.given)) {
		if strings.HasPrefix(name, kernel+"_") {
			settings = append(settings, fmt.Sprintf("%s=%d", name, t.given[name]))
		}
	}
	if settings != nil {
		t.misfit = cmp.Or(t.misfit, fmt.Errorf("%s does not fit this case and this GPU's registers and shared memory", strings.Join(settings, " ")))
	}
}
