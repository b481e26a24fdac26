package formats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job/notation"
)

// layout knows the role of each of a table's columns, and reads rows accordingly.
type layout struct {
	columns []column
	// only maps each role that one column at most can have, such as the commit, to that column.
	only map[role]int
	// results are what one row gives: one, or one for each implementation.
	results []figureColumns
	numbers notation.Numbers
	dates   notation.Dates
	// naming has the columns in the order in which they join a name.
	naming []int
	// tool and title are empty for a plain table. The title starts every name.
	tool  tool
	title string
	// lastCells and lastOrigin save reading the same origin row after row.
	lastCells  [4]string
	lastOrigin *Origin
	// lastStamps are the previous row's time stamps. A profiler prints one row for each counter of a launch, and the launch must
	// be timed only once.
	lastStamps [2]string
}

// figureColumns are the figures of one result.
type figureColumns struct {
	variant string
	columns []int
}

// arrange decides which column counts where several have one role, and which figure is the main one.
func arrange(columns []column, mayHaveVariants bool) *layout {
	l := &layout{columns: columns, only: map[role]int{}}
	l.resolveAmbiguous()
	var figures []int
	for i, c := range columns {
		l.naming = append(l.naming, i)
		switch c.role {
		case roleValue, roleMetric:
			figures = append(figures, i)
		case roleUnknown, roleQualifier, roleParameter, rolePassed, roleFailed, roleApart, roleIgnored:
		default:
			keys := roleKeys[c.role]
			if rival, taken := l.only[c.role]; !taken || slices.Index(keys, c.key) < slices.Index(keys, columns[rival].key) {
				l.only[c.role] = i
			}
		}
	}
	l.markSides(figures)
	if mayHaveVariants {
		l.results = l.implementations(figures)
	}
	if l.results == nil {
		l.results = []figureColumns{{columns: figures}}
	}
	for _, result := range l.results {
		l.chooseMain(result)
	}
	return l
}

// resolveAmbiguous gives a role to the headers whose meaning depends on which other columns the table has.
func (l *layout) resolveAmbiguous() {
	others := func(is func(column) bool) bool {
		return slices.ContainsFunc(l.columns, func(c column) bool { return c.isFigure() && !c.side && c.key != "s" && is(c) })
	}
	figured, timed := others(func(column) bool { return true }), others(func(c column) bool { return c.kind() == notation.Time })
	summarised := others(func(c column) bool { return c.statistic })
	sized := slices.ContainsFunc(l.columns, func(c column) bool { return c.kind() == notation.Size && !c.hasWord(shapeWords) })
	figured = figured || slices.ContainsFunc(l.columns, func(c column) bool { return c.header == "s" && c.isFigure() })
	for i := range l.columns {
		switch c := &l.columns[i]; {
		case c.role == roleValue && (c.header == "s" && timed || c.header == "S" && figured):
			*c = column{header: c.header, label: c.label, key: c.key}
		case c.role != roleUnknown:
		case c.key == "count" && summarised:
			c.role, c.side = roleMetric, true
		case c.kind() == notation.Size && !figured && c.header != "S" && (!sized || !c.hasWord(shapeWords)):
			c.role = roleMetric
		}
	}
}

// markSides leaves one judged column among the statistics of a figure, and makes CPU time a side figure beside real time.
func (l *layout) markSides(figures []int) {
	type quantity struct {
		subject, measures string
	}
	time := notation.Seconds.Measures()
	quantityOf := func(c column) quantity {
		return quantity{strings.ToLower(c.subject), notation.ParseUnit(cmp.Or(c.unit, "s")).Measures()}
	}
	best := map[quantity]int{}
	for _, i := range figures {
		c := l.columns[i]
		if rival, taken := best[quantityOf(c)]; !c.side && (!taken || c.rank < l.columns[rival].rank) {
			best[quantityOf(c)] = i
		}
	}
	_, wall := best[quantity{"", time}]
	_, device := best[quantity{"gpu", time}]
	for _, i := range figures {
		c := &l.columns[i]
		if c.side || c.subject == namedMetric {
			continue
		}
		q := quantityOf(*c)
		if winner := l.columns[best[q]]; best[q] != i && (c.statistic || c.unit == "" || c.rank == winner.rank || winner.rank == 0) {
			c.side = true
			// One statistic's unit serves for all.
			if c.statistic && (winner.statistic || c.unit == "") {
				c.unit = cmp.Or(c.unit, winner.unit)
				l.columns[best[q]].unit = cmp.Or(winner.unit, c.unit)
			}
		}
		if q.measures == time && slices.Contains([]string{"cpu", "user", "sys", "system"}, q.subject) && (wall || device && c.hasWord(timeWords)) {
			c.side = true
		}
	}
}

// implementations splits a row into one result for each implementation, as for the columns "mine (ms)" and "torch (ms)". It
// applies only if no column is the main figure, and all measure the same thing.
func (l *layout) implementations(figures []int) (results []figureColumns) {
	subjects := map[notation.Kind][]string{}
	for _, i := range figures {
		switch c := l.columns[i]; {
		case c.side || c.subject == namedMetric:
		case c.role == roleValue:
			return nil
		case c.subject != "" && !slices.Contains(subjects[c.kind()], c.subject):
			subjects[c.kind()] = append(subjects[c.kind()], c.subject)
		}
	}
	// Sizes come last, so that "mine memory (MB)" goes with "mine (ms)".
	kinds := []notation.Kind{notation.Time, notation.Cycles, notation.FLOPRate, notation.ByteRate, notation.Rate, notation.Cost, notation.Yield, notation.Other, notation.Size}
	for _, kind := range kinds {
		names := subjects[kind]
		if arePhases(names) {
			continue
		}
		if len(names) == 1 && !l.has(roleName) && !l.has(roleVariant) && !isWholeDevice(names[0]) && kind != notation.Size || len(names) > 1 && (kind != notation.Size || l.onlySizes(figures)) {
			return l.assignFigures(figures, names)
		}
	}
	return nil
}

func (l *layout) onlySizes(figures []int) bool {
	return !slices.ContainsFunc(figures, func(i int) bool { return !l.columns[i].side && l.columns[i].kind() != notation.Size })
}

// assignFigures gives each figure to the implementation that its header starts with. The others go to a result without a
// variant.
func (l *layout) assignFigures(figures []int, names []string) []figureColumns {
	results := make([]figureColumns, len(names)+1)
	for _, i := range figures {
		c := &l.columns[i]
		owner := slices.Index(names, c.subject)
		if owner < 0 {
			owner = slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(c.key, columnKey(name)+"_") })
		}
		switch {
		case owner >= 0:
			// The metric has the same name under every implementation.
			c.label = cmp.Or(strings.Trim(strings.Replace(c.label, names[owner], "", 1), " _-"), c.unit)
			c.subject = strings.Trim(strings.TrimPrefix(c.subject, names[owner]), " _-")
			results[owner].variant = names[owner]
		case c.side:
			owner = 0
		default:
			owner = len(names)
		}
		results[owner].columns = append(results[owner].columns, i)
	}
	return slices.DeleteFunc(results, func(r figureColumns) bool { return r.columns == nil })
}

// isWholeDevice reports whether a header's subject names the device or clock, and not an implementation.
func isWholeDevice(subject string) bool {
	return slices.Contains(strings.Fields("gpu kernel device cuda cpu exec execution run step iter"), strings.ToLower(subject))
}

// arePhases reports whether subjects are phases of one implementation, such as compile and run. In "eager, compile", compile
// is an implementation.
func arePhases(subjects []string) bool {
	parts := slices.DeleteFunc(slices.Clone(subjects), isWholeDevice)
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !slices.Contains(phaseWords, strings.ToLower(part)) })
}

// chooseMain leaves at most one of a result's columns as roleValue.
func (l *layout) chooseMain(result figureColumns) {
	judged := slices.DeleteFunc(slices.Clone(result.columns), func(i int) bool { return l.columns[i].side || l.columns[i].subject == namedMetric })
	claim := func(i int) int {
		c := l.columns[i]
		timed := c.kind() == notation.Time || c.unit == ""
		switch {
		case timed && c.subject == "":
			return c.rank
		case timed && (len(judged) == 1 || isWholeDevice(c.subject)):
			return 100
		case c.role == roleValue, result.variant != "" && c.subject == "":
			return 200
		default:
			return 300
		}
	}
	main := -1
	if len(judged) > 0 {
		if best := slices.MinFunc(judged, func(a, b int) int { return claim(a) - claim(b) }); claim(best) < 300 {
			main, l.only[roleValue] = best, best
		}
	}
	for _, i := range result.columns {
		c := &l.columns[i]
		c.role = roleMetric
		if i == main {
			c.role = roleValue
		}
		if len(judged) == 1 && i == judged[0] {
			c.subject = ""
		}
	}
}

func (l *layout) has(r role) bool {
	_, found := l.only[r]
	return found
}

func (l *layout) hasFigures() bool {
	return l.has(roleStatus) || l.has(roleEnd) || l.has(roleMaxError) ||
		slices.ContainsFunc(l.columns, func(c column) bool { return c.isFigure() && !c.side || c.role == rolePassed })
}

// uses reports whether a column is read: it has a role, and no other column was preferred for that role.
func (l *layout) uses(i int) bool {
	chosen, exclusive := l.only[l.columns[i].role]
	return l.columns[i].role != roleUnknown && (!exclusive || chosen == i || l.isFigure(i))
}

// sortParameters keeps a name the same however the columns are ordered: the usual letters of a shape, then the alphabet.
func (l *layout) sortParameters() {
	place := func(c column) int {
		if c.role != roleParameter && !c.mayName {
			return -1
		}
		if at := strings.Index("bmnkhsld", c.key); at >= 0 && len(c.key) == 1 {
			return at
		}
		return 100
	}
	slices.SortStableFunc(l.naming, func(i, j int) int {
		a, b := l.columns[i], l.columns[j]
		return cmp.Or(place(a)-place(b), strings.Compare(a.key, b.key))
	})
}

// useSpareColumns makes the columns that nothing else reads tell rows apart.
func (l *layout) useSpareColumns() {
	for i := range l.columns {
		switch c := &l.columns[i]; {
		case l.uses(i):
		case c.role <= roleDType:
			c.role, c.label = roleParameter, c.header
		case c.role == roleCommit, c.role == roleMachine:
			c.role = roleApart
		}
	}
}

func (l *layout) isFigure(i int) bool { return l.columns[i].isFigure() }

// observe learns from one row how the table writes numbers and dates.
func (l *layout) observe(cells []string) {
	for i, cell := range cells {
		if cell != "" && l.isFigure(i) {
			text, _ := splitFigure(cell)
			l.numbers.Observe(text)
		}
	}
	l.dates.Observe(l.cell(cells, roleDate))
}
