package search

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// axis is a parameter, with what its values' text says about them.
type axis struct {
	Parameter
	index map[string]int
	// numbers is nil unless every value is one.
	numbers []float64
	// order lists the values' indexes, numbers from the least, and rank is its inverse.
	order, rank []int
}

func newAxis(parameter Parameter) (axis, error) {
	a := axis{Parameter: parameter, index: map[string]int{}, rank: make([]int, len(parameter.Values))}
	for i, value := range a.Values {
		if _, repeated := a.index[value]; repeated {
			return a, fmt.Errorf("%s has the value %s twice", a.Name, value)
		}
		a.index[value], a.order = i, append(a.order, i)
		if number, ok := parseNumber(value); ok {
			a.numbers = append(a.numbers, number)
		}
	}
	if len(a.numbers) < len(a.Values) {
		a.numbers = nil
	} else {
		slices.SortStableFunc(a.order, func(i, j int) int { return cmp.Compare(a.numbers[i], a.numbers[j]) })
	}
	for rank, i := range a.order {
		a.rank[i] = rank
	}
	return a, nil
}

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// nearest stands in for a value that the list lacks: the closest number, the same word in another case, or the middle.
func (a *axis) nearest(value string) int {
	if number, ok := parseNumber(value); ok && a.numbers != nil {
		return slices.MinFunc(a.order, func(i, j int) int {
			return cmp.Compare(math.Abs(a.numbers[i]-number), math.Abs(a.numbers[j]-number))
		})
	}
	if i := slices.IndexFunc(a.Values, func(v string) bool { return strings.EqualFold(v, value) }); i >= 0 {
		return i
	}
	return a.order[len(a.order)/2]
}

// isSize reports whether the values are several whole numbers from 1 up, such as a tile's sides.
func (a *axis) isSize() bool {
	return len(a.numbers) > 2 && !slices.ContainsFunc(a.numbers, func(n float64) bool { return n < 1 || n > 1<<53 || n != math.Trunc(n) })
}

// moves yields the values that one step can reach: all of a short list, and of a long one those 1, 2, 4, 8… places away.
func (a *axis) moves(from int) iter.Seq[int] {
	const short = 32
	return func(yield func(int) bool) {
		for step := 1; step < len(a.order); step++ {
			if len(a.order) > short && step > 4 {
				step = 1 << bits.Len(uint(step-1))
			}
			for _, rank := range [...]int{a.rank[from] - step, a.rank[from] + step} {
				if rank >= 0 && rank < len(a.order) && !yield(a.order[rank]) {
					return
				}
			}
		}
	}
}
