package formats

// nameIndex finds a measurement by its origin and name. A long history visits most origins once,
// and a map of all its names would cost more than the parsing. So an origin's names are forgotten
// on leaving it, and are indexed again, for good, only if it comes back.
type nameIndex struct {
	origin *Origin
	names  map[string]int
	// start is the position at which origin was entered.
	start    int
	left     map[*Origin]struct{ start, end int }
	returned map[*Origin]map[string]int
}

func newNameIndex() nameIndex {
	return nameIndex{left: map[*Origin]struct{ start, end int }{}, returned: map[*Origin]map[string]int{}}
}

// of maps the names of origin to their positions in all. The caller adds each name that it appends to all.
func (x *nameIndex) of(origin *Origin, all []Measurement) map[string]int {
	if origin == x.origin {
		return x.names
	}
	expected := len(all) - x.start
	x.left[x.origin] = struct{ start, end int }{x.start, len(all)}
	x.origin, x.names, x.start = origin, x.returned[origin], len(all)
	if x.names != nil {
		return x.names
	}
	x.names = make(map[string]int, expected)
	if visit, visited := x.left[origin]; visited {
		for position := visit.start; position < visit.end; position++ {
			x.names[all[position].identity()] = position
		}
		x.returned[origin] = x.names
	}
	return x.names
}
