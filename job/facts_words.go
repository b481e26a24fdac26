package job

import (
	"cmp"
	"iter"
	"slices"
)

type factWords struct {
	name, label, unit string
	scale             float64
}

// knownFacts is in the order of reports.
var knownFacts = []factWords{
	{FactRegisters, "registers", "", 1},
	{FactSpillBytes, "spills", "bytes", 1},
	{FactSharedBytes, "shared memory", "bytes", 1},
	{FactDynamicSharedBytes, "dynamic shared memory", "bytes", 1},
	{FactOccupancy, "occupancy", "%", 100},
	{FactLargestThreadgroup, "largest threadgroup", "", 1},
	{FactSIMDWidth, "SIMD width", "", 1},
	{FactCodeBytes, "code", "bytes", 1},
	{FactTensorBytes, "tensors", "bytes", 1},
	{FactWatts, "power", "W", 1},
	{FactJoules, "energy", "mJ", 1e3},
}

// DescribeFact gives a fact's name in reports, and the unit that it has there once multiplied by scale.
func DescribeFact(name string) (label, unit string, scale float64) {
	if i := factPlace(name); i < len(knownFacts) {
		return knownFacts[i].label, knownFacts[i].unit, knownFacts[i].scale
	}
	return name, "", 1
}

// SortFacts puts the names of facts in the order of reports.
func SortFacts(names iter.Seq[string]) []string {
	return slices.SortedFunc(names, func(a, b string) int { return cmp.Or(factPlace(a)-factPlace(b), cmp.Compare(a, b)) })
}

func factPlace(name string) int {
	if i := slices.IndexFunc(knownFacts, func(f factWords) bool { return f.name == name }); i >= 0 {
		return i
	}
	return len(knownFacts)
}
