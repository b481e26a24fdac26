package ipu

// sensors reads the state of the attached IPU.
type sensors struct {
	sdk sdk
	id  string
	// nominalMHz is Poplar's figure, which may be the architecture's and not this board's.
	nominalMHz float64
}

// read gives a card with no readings if gc-inventory fails: a result can do without them.
func (s sensors) read() card {
	cards, _ := s.sdk.inventory()
	for _, c := range cards {
		if c.id == s.id {
			return c
		}
	}
	return card{}
}

// clock prefers the board's own reading, unless it is too far out to be a
// working clock: Graphcore's manual shows an attached C600 reporting 20 MHz.
func (s sensors) clock(c card) (mhz float64, source string) {
	if c.clockMHz > s.nominalMHz/2 && c.clockMHz < s.nominalMHz*2 {
		return c.clockMHz, "gc-inventory"
	}
	return s.nominalMHz, "Poplar's target"
}
