package search

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// Parameter is a name and the values that it may take: numbers, booleans or words, as text.
type Parameter struct {
	Name   string
	Values []string
}

// Config gives parameters their values.
type Config map[string]string

// Where keeps some of a space's combinations. The zero value keeps all.
type Where struct {
	// Holds is given, for each parameter in order, the index of its value. It may be called millions of times, must
	// always give the same answer, and may not keep the slice.
	Holds func(choice []int) bool
	// Reads names the parameters that Holds depends on; nil stands for all. The fewer they are, the sooner a sparse
	// or empty space is known for one.
	Reads []string
}

// ErrEmpty says that a space has no configuration, or none that could be found.
var ErrEmpty = errors.New("the space has no configuration")

// point is a configuration as the index of each parameter's value.
type point []int

// key identifies a point. Among the thousands that a search holds, 64 bits do not collide.
func (p point) key() uint64 {
	var key uint64
	for _, index := range p {
		key = (key + uint64(index) + 1) * 0x9e3779b97f4a7c15
		key ^= key >> 29
	}
	return key
}

// Space is the configurations that a search may try. It is not safe for concurrent use.
type Space struct {
	axes  []axis
	holds func(point) bool
	// pool has allowed points, which are still allowed with any values on the free axes.
	pool []point
	free []int
	// rest finds those that the pool lacks. It is nil if there are none.
	rest     *scan
	features []feature
}

// NewSpace returns the combinations of the parameters' values for which where holds, without listing them.
func NewSpace(parameters []Parameter, where Where) (*Space, error) {
	s := &Space{holds: func(p point) bool { return where.Holds == nil || where.Holds(p) }}
	var bound []int
	for i, parameter := range parameters {
		if len(parameter.Values) == 0 {
			return nil, fmt.Errorf("%w: %s has no values", ErrEmpty, parameter.Name)
		}
		if slices.ContainsFunc(parameters[:i], func(p Parameter) bool { return p.Name == parameter.Name }) {
			return nil, fmt.Errorf("the parameter %s is given twice", parameter.Name)
		}
		a, err := newAxis(parameter)
		if err != nil {
			return nil, err
		}
		s.axes = append(s.axes, a)
		if where.Holds != nil && (where.Reads == nil || slices.Contains(where.Reads, parameter.Name)) {
			bound = append(bound, i)
		} else {
			s.free = append(s.free, i)
		}
	}
	rest := newScan(s, bound)
	if s.pool = rest.fillPool(); !rest.finished() {
		s.rest = rest
	}
	switch {
	case len(s.pool) > 0:
		s.features = featuresOf(s)
		return s, nil
	case s.rest == nil:
		return nil, fmt.Errorf("%w: no combination of values satisfies where", ErrEmpty)
	default:
		return nil, fmt.Errorf("%w: none of %d combinations, drawn at random, satisfies where; narrow the lists, or list the configurations",
			ErrEmpty, scanLimit)
	}
}

// ListSpace returns the space of just these configurations. One may repeat another, or leave out a parameter.
func ListSpace(configs []Config) (*Space, error) {
	if len(configs) == 0 {
		return nil, ErrEmpty
	}
	values := map[string]map[string]bool{}
	for _, config := range configs {
		for name := range config {
			if values[name] == nil {
				values[name] = map[string]bool{}
			}
		}
	}
	s := &Space{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, config := range configs {
			values[name][config[name]] = true
		}
		a, err := newAxis(Parameter{name, slices.Sorted(maps.Keys(values[name]))})
		if err != nil {
			return nil, err
		}
		s.axes = append(s.axes, a)
	}
	listed := make(map[uint64]bool, len(configs))
	for _, config := range configs {
		if p, _ := s.locate(config); !listed[p.key()] {
			listed[p.key()] = true
			s.pool = append(s.pool, p)
		}
	}
	// The order of the list, which may be by speed, must not reach the search.
	slices.SortFunc(s.pool, slices.Compare)
	s.holds = func(p point) bool { return listed[p.key()] }
	s.features = featuresOf(s)
	return s, nil
}

// Size returns the number of configurations. It is an estimate where they were too many to count.
func (s *Space) Size() (size float64, exact bool) {
	size = float64(len(s.pool))
	if s.rest != nil {
		size = math.Round(s.rest.estimate)
	}
	for _, i := range s.free {
		size *= float64(len(s.axes[i].Values))
	}
	return size, s.rest == nil
}

// Contains reports whether the space has the configuration.
func (s *Space) Contains(config Config) bool {
	p, exact := s.locate(config)
	return exact && s.holds(p)
}

// locate returns the point that is most like a configuration, which may come from another space, and whether it has
// the same value for each parameter.
func (s *Space) locate(config Config) (p point, exact bool) {
	p, exact = make(point, len(s.axes)), true
	for i := range s.axes {
		a := &s.axes[i]
		index, listed := a.index[config[a.Name]]
		if !listed {
			index, exact = a.nearest(config[a.Name]), false
		}
		p[i] = index
	}
	return p, exact
}

func (s *Space) config(p point) Config {
	config := make(Config, len(p))
	for i, index := range p {
		if value := s.axes[i].Values[index]; value != "" {
			config[s.axes[i].Name] = value
		}
	}
	return config
}

func (s *Space) draw(random *rand.Rand) point {
	p := slices.Clone(s.pool[random.IntN(len(s.pool))])
	for _, i := range s.free {
		p[i] = random.IntN(len(s.axes[i].Values))
	}
	return p
}

// all yields every configuration that can be found, in a fixed order.
func (s *Space) all(yield func(point) bool) {
	for n := 0; ; n++ {
		var p point
		if n < len(s.pool) {
			p = s.pool[n]
		} else if s.rest != nil {
			p = s.rest.at(n)
		}
		if p == nil {
			return
		}
		for p, more := slices.Clone(p), true; more; more = s.advance(p) {
			if !yield(slices.Clone(p)) {
				return
			}
		}
	}
}

// advance steps through the free axes like an odometer, and reports false when it is back at zero.
func (s *Space) advance(p point) bool {
	for _, i := range s.free {
		if p[i]++; p[i] < len(s.axes[i].Values) {
			return true
		}
		p[i] = 0
	}
	return false
}

// neighbours visits the allowed points that differ from p in one parameter. visit may not keep its argument.
func (s *Space) neighbours(p point, visit func(point)) {
	q := slices.Clone(p)
	for i := range s.axes {
		for index := range s.axes[i].moves(p[i]) {
			if q[i] = index; s.holds(q) {
				visit(q)
			}
		}
		q[i] = p[i]
	}
}
