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
var knobs = map[string]sizes{
	entryForward:       pipelineSizes.with(sizes{"warps": {1, 2, 4, 8}, "turns": onOrOff, "value-ring": onOrOff}),
	entryQueryGradient: pipelineSizes.with(sizes{"warps": {1, 2, 4, 8}, "turns": onOrOff}),
	entryKeyGradients:  pipelineSizes.with(sizes{"warps": {1, 2, 4, 8}, "turns": onOrOff}),
	entryKeyGradient:   pipelineSizes.with(sizes{"turns": onOrOff}),
	entryValueGradient: pipelineSizes.with(sizes{"turns": onOrOff}),
	entryAllGradients:  pipelineSizes.with(sizes{"use": onOrOff, "slots": {2, 3, 4}, "staged": onOrOff}),
	"split":            {"warps": {1, 2, 4, 8}, "keys": {16, 32, 64}, "stages": {2, 3, 4, 6}, "blocks": {1, 2, 3, 4, 6}},

	"matmul": {"warps": {1, 2, 4, 5, 8, 10}, "rows": {1, 2, 4}, "depth": {1, 2, 3, 4, 5}},
	"tiled":  {"rows": {16, 32, 64, 128}, "columns": {8, 16, 32, 64, 128}, "warps": {4, 8, 16}, "runs": {1, 2, 4}, "blocks": {1, 2}},
	"tf32":   {"use": onOrOff, "rows": multiples(16, 128)},
	"product": {
		"warpgroups": {1, 2}, "columns": multiples(16, widestWGMMA), "splits": {1, 2, 4, 8}, "panels": {1, 2, 4}, "paired": onOrOff, "staged": onOrOff,
	},
	"project": matvecSizes.with(sizes{"tiles": {1, 2, 3, 4}}), "gate_and_up": matvecSizes, "down": matvecSizes,
}

// sizes holds the values that each size of a kernel may take.
type sizes map[string][]int

func (s sizes) with(more sizes) sizes {
	merged := maps.Clone(s)
	maps.Copy(merged, more)
	return merged
}

var (
	onOrOff       = []int{0, 1}
	pipelineSizes = sizes{
		"warpgroups": {1, 2, 3, 4}, "blocks": {1, 2, 3, 4}, "stream-rows": multiples(16, 192),
		"resident-stages": {1, 2}, "overlap": onOrOff, "fold": onOrOff,
	}
	matvecSizes = sizes{"warps": {2, 4, 5, 8, 10, 16, 20}, "rows": {1, 2, 4, 8}, "blocks": {1, 2, 3, 4, 6}}
)

func multiples(step, most int) (values []int) {
	for value := step; value <= most; value += step {
		values = append(values, value)
	}
	return values
}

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
func (t tuning) apply(kernel string, targets map[string]*int) {
	for knob, size := range targets {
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
