package backend

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
)

// speedOptions are the options that change how fast a kernel runs, each with the value that is the same as none.
// The others only say where a device or a library is, which a result records as its device and driver.
var speedOptions = []struct{ key, standard string }{
	{isa.Option, string(isa.Available()[0])},
	{"cuda.path", "auto"},
	{"cuda.tune", ""},
}

// Settings lists those of c that affect the speed of a job and are not at their defaults. None reaches a user's command.
func (c Config) Settings(spec job.Spec) string {
	// The auto variant may route a product to any device.
	uses := func(backend string) bool {
		return spec.Command == nil && (spec.Backend == backend || spec.Variant == Auto)
	}
	var settings []string
	for _, option := range speedOptions {
		backend, _, _ := strings.Cut(option.key, ".")
		value := strings.Join(slices.Sorted(strings.FieldsSeq(c.Options[option.key])), ",")
		if uses(backend) && value != "" && value != option.standard {
			settings = append(settings, option.key+"="+value)
		}
	}
	if uses(CPU) && c.Threads != 0 && c.Threads != runtime.GOMAXPROCS(0) {
		settings = append(settings, fmt.Sprint("threads=", c.Threads))
	}
	return strings.Join(settings, " ")
}
