package cuda

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// tuning overrides the sizes that kernels are built with, so that a sweep needs no new binary. Keys are like "forward.stream-rows".
type tuning map[string]int

// knobs lists, for each kernel, the values that each of its sizes may take.
var knobs = map[string]map[string][]int{
	entryForward: attentionKnobs, entryQueryGradient: attentionKnobs, entryKeyGradients: attentionKnobs,
	"matmul":  {"warps": {1, 2, 4, 5, 8, 10}, "rows": {1, 2, 4}, "depth": {1, 2, 3, 4, 5}},
	"project": matvecKnobs, "gate_and_up": matvecKnobs, "down": matvecKnobs,
}

var (
	attentionKnobs = map[string][]int{
		"warps": {1, 2, 4, 8}, "warpgroups": {1, 2, 3, 4}, "blocks": {1, 2, 3, 4}, "stream-rows": {16, 32, 64, 128},
		"resident-stages": {1, 2}, "overlap": {0, 1}, "fold": {0, 1},
	}
	matvecKnobs = map[string][]int{"warps": {2, 4, 5, 8, 10, 16, 20}, "rows": {1, 2, 4}}
)

func parseTuning(text string) (tuning, error) {
	t := tuning{}
	for _, setting := range strings.Fields(text) {
		key, digits, _ := strings.Cut(setting, "=")
		kernel, knob, _ := strings.Cut(key, ".")
		if knobs[kernel] == nil {
			return nil, fmt.Errorf("%q names no kernel (known: %s)", setting, strings.Join(slices.Sorted(maps.Keys(knobs)), ", "))
		}
		allowed := knobs[kernel][knob]
		if allowed == nil {
			return nil, fmt.Errorf("%q names no size of %s (known: %s)", setting, kernel, strings.Join(slices.Sorted(maps.Keys(knobs[kernel])), ", "))
		}
		value, err := strconv.Atoi(digits)
		if err != nil || !slices.Contains(allowed, value) {
			return nil, fmt.Errorf("%s must be one of %v, not %q", key, allowed, digits)
		}
		t[key] = value
	}
	return t, nil
}

// apply overwrites those of a kernel's sizes that have been given.
func (t tuning) apply(kernel string, sizes map[string]*int) {
	for knob, size := range sizes {
		if value, ok := t[kernel+"."+knob]; ok {
			*size = value
		}
	}
}

func (t tuning) String() string {
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(t)) {
		settings = append(settings, fmt.Sprintf("%s=%d", key, t[key]))
	}
	return strings.Join(settings, " ")
}
