package search

import "fmt"

// Recording is a space whose every configuration has been tried, on which a search can be run without a machine.
type Recording struct {
	space *Space
	rows  []Trial
	rowOf map[uint64]int
}

// NewRecording takes one trial for each configuration.
func NewRecording(rows []Trial) (*Recording, error) {
	space, err := ListSpace(configsOf(rows))
	if err != nil {
		return nil, err
	}
	r := &Recording{space, rows, make(map[uint64]int, len(rows))}
	for i, row := range rows {
		p, _ := space.locate(row.Config)
		if earlier, repeated := r.rowOf[p.key()]; repeated {
			return nil, fmt.Errorf("rows %d and %d, counted from 0, are the same configuration; keep one", earlier, i)
		}
		r.rowOf[p.key()] = i
	}
	return r, nil
}

// Replay returns the rows that a search tries, in order. It learns a row's cost only after choosing it, and with
// several machines only when that machine is next free.
func (r *Recording) Replay(options Options, budget, machines int) (tried []int) {
	search := New(r.space, options)
	var trials []Trial
	for len(tried) < budget {
		done := max(0, len(trials)-(machines-1))
		config, ok := search.Next(trials[:done], configsOf(trials[done:]))
		if !ok {
			break
		}
		p, _ := r.space.locate(config)
		row := r.rowOf[p.key()]
		tried, trials = append(tried, row), append(trials, r.rows[row])
	}
	return tried
}

// Rows returns the trials with these numbers.
func (r *Recording) Rows(numbers []int) []Trial {
	trials := make([]Trial, len(numbers))
	for i, number := range numbers {
		trials[i] = r.rows[number]
	}
	return trials
}

// Score is the lowest cost of all rows over the lowest of those tried: 1 at the optimum, and 0 if all of them failed.
func (r *Recording) Score(tried []int) float64 {
	trials := r.Rows(tried)
	best := Best(trials)
	if best < 0 {
		return 0
	}
	return r.rows[Best(r.rows)].Cost / trials[best].Cost
}
