package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job/notation"
)

// Columns says what a table's columns hold, by header. Users and the tools' presets use the same words:
// a known header such as name or status, a unit, or one of columnWords with an optional ":" and detail.
type Columns map[string]string

var columnWords = map[string]role{
	"parameter": roleParameter, "ignore": roleIgnored, "apart": roleApart, "metric": roleMetric, "side": roleMetric,
	"counter": roleMetric, "start": roleStart, "end": roleEnd, "counter_name": roleMetricName,
}

// validate finds a word that means nothing, whatever the table.
func (named Columns) validate() error {
	for _, header := range slices.Sorted(maps.Keys(named)) {
		if namedColumn(header, named[header]).role == roleUnknown {
			return fmt.Errorf("columns: %.80q is said to hold %.40q, which is neither a known unit nor one of name, parameter, variant, dtype, "+
				"value, metric, side, status, reason, unit, max_error, commit, branch, machine, date and ignore", header, named[header])
		}
	}
	return nil
}

// find matches a header as it is written, or else in any case and without its unit.
func (named Columns) find(header string) (key string, found bool) {
	if _, found := named[header]; found || len(named) == 0 {
		return header, found
	}
	label, _ := cutUnit(header)
	for _, want := range []string{squeezed(header), squeezed(label)} {
		for _, key := range slices.Sorted(maps.Keys(named)) {
			// B and b, or S and s, may be two columns.
			if squeezed(key) == want && len(key) > 1 {
				return key, true
			}
		}
	}
	return "", false
}

func namedColumn(header, holds string) column {
	own := newColumn(header)
	word, detail, _ := strings.Cut(strings.TrimSpace(holds), ":")
	c := column{header: header, label: own.label, key: own.key, unit: own.unit, role: columnWords[word], subject: namedMetric}
	switch {
	case c.role == roleParameter:
		c.label, c.unit = cmp.Or(detail, header), ""
	case word == "counter":
		// A counter's name may hold any word, so only brackets give it a unit.
		_, c.unit = cutUnit(header)
		c.counter = true
	case c.role == roleMetric:
		// The detail is a unit, or a new header.
		if label, unit := cutUnit(detail); unit != "" {
			c.label, c.unit = label, unit
		} else {
			c.unit = cmp.Or(detail, c.unit)
		}
		c.side = word == "side"
	case c.role != roleUnknown:
	case rolesByKey[word] == roleUnknown && notation.ParseUnit(holds).Kind != notation.Other:
		label, _ := cutBrackets(header)
		c = newColumn(label + " (" + holds + ")")
		if !c.isFigure() || c.side {
			c.role, c.side, c.subject = roleMetric, false, label
		}
	default:
		c = newColumn(holds)
		if c.isFigure() {
			c.unit = cmp.Or(c.unit, own.unit)
		}
		// The user's word outranks any header that has the same role by its name.
		c.header, c.key = header, "="+c.key
	}
	c.header = header
	return c
}
