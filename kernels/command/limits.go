package command

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kernelfarm/kernelfarm/job"
)

// errPastLimit says nothing of whether the code under test is right, so its job is lost and not crashed.
var errPastLimit = errors.New("the command's output is past a limit")

func pastLimit(format string, args ...any) error {
	return fmt.Errorf("%w: %s; split the benchmark", errPastLimit, fmt.Sprintf(format, args...))
}

var errTooManyParts = pastLimit("it has more than %d results", job.MaxParts)

// The most samples that are kept.
const (
	maxSamplesAPart = 20_000
	maxSamplesAJob  = 1_000_000
)

// fit thins samples evenly to their limits, and refuses parts that are still too large. Medians stay those of all the samples.
func fit(parts []job.Part) (thinned bool, err error) {
	most := maxSamplesAPart
	for countSamples(parts, most) > maxSamplesAJob {
		most /= 2
	}
	size := 0
	for i := range parts {
		if len(parts[i].Samples) > most {
			parts[i].Samples, thinned = thin(parts[i].Samples, most), true
		}
		encoded, err := json.Marshal(&parts[i])
		if err != nil {
			return thinned, err
		}
		if size += len(encoded) + len(","); size > job.MaxPartsBytes {
			return thinned, pastLimit("its %d results take more than %d MiB", len(parts), job.MaxPartsBytes>>20)
		}
	}
	return thinned, nil
}

func countSamples(parts []job.Part, mostAPart int) (count int) {
	for i := range parts {
		count += min(len(parts[i].Samples), mostAPart)
	}
	return count
}

func thin(samples []float64, count int) []float64 {
	kept := make([]float64, count)
	for i := range kept {
		kept[i] = samples[i*len(samples)/count]
	}
	return kept
}
