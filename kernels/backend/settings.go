package backend

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
)

// Settings lists those of c that affect the speed of a job and are not at their defaults. None reaches a user's command.
func Settings(c protocol.Config, spec job.Spec) string {
	// The auto variant may route a product to any device.
	uses := func(backend string) bool {
		return spec.Kind() != job.KindCommand && (spec.Backend == backend || spec.Variant == Auto)
	}
	var settings []string
	for _, b := range kernels.Catalog() {
		for _, key := range slices.Sorted(maps.Keys(b.SpeedOptions)) {
			standard := b.SpeedOptions[key]
			if key == isa.Option {
				standard = string(isa.Available()[0])
			}
			value := strings.Join(slices.Sorted(strings.FieldsSeq(c.Options[key])), ",")
			if spec.Kind() == job.KindBuiltin && uses(b.Name) && value != "" && value != standard {
				settings = append(settings, key+"="+value)
			}
		}
	}
	if uses(CPU) && c.Threads != 0 && c.Threads != runtime.GOMAXPROCS(0) {
		settings = append(settings, fmt.Sprint("threads=", c.Threads))
	}
	return strings.Join(settings, " ")
}
