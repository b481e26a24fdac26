package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

// unnamedResult is the name of a row that has only a variant, a dtype or a verdict.
const unnamedResult = "result"

// patternReader turns matches into measurements.
type patternReader struct {
	Options
	patterns []*pattern
	section  section
	out      *collector
	latest   map[resultName]*openResult
}

type resultName struct {
	origin   *Origin
	identity string
}

// openResult is the latest result of a name. A later line of that name can still add what it lacks, such as its rate or its
// verdict.
type openResult struct {
	number int
	// has lists its figures, and the patterns that have given it a line.
	has    []string
	groups map[string]string
}

func (r *patternReader) read(streams []*stream) error {
	r.latest = map[resultName]*openResult{}
	// The results that a format has read can be added to as well, so that a test and the cycles printed under its name become
	// one result.
	for i := range r.out.measurements {
		m := &r.out.measurements[i]
		r.latest[resultName{m.Origin, m.identity()}] = &openResult{has: figureNames(m)}
		r.out.keyed[repeatKey{m.Origin, m.identity(), "0"}] = i
	}
	r.chooseNotation(streams)
	for _, s := range streams {
		for _, match := range s.matches {
			if err := r.readLine(match); err != nil {
				return fmt.Errorf("%sline %d: %w", s.title, match.number, err)
			}
		}
	}
	for i, p := range r.patterns {
		if len(p.unused) > 0 {
			r.out.notef("%s has a name, so nothing was made of its groups %s; a figure's group is named after its unit, or metric_NAME",
				r.patternTitle(i), strings.Join(p.unused, ", "))
		}
	}
	return nil
}

// chooseNotation makes all patterns read numbers the same way.
func (r *patternReader) chooseNotation(streams []*stream) {
	var shared layout
	for _, s := range streams {
		for _, match := range s.matches {
			p := r.patterns[match.pattern]
			p.numbers, p.dates = shared.numbers, shared.dates
			p.observe(match.cells())
			shared.numbers, shared.dates = p.numbers, p.dates
		}
	}
	for _, p := range r.patterns {
		p.numbers, p.dates = r.numbers(shared.numbers, 0), r.dates(shared.dates)
	}
}

func (r *patternReader) readLine(match lineMatch) error {
	p, cells := r.patterns[match.pattern], match.cells()
	in := &source{Options: r.Options}
	in.Unit, in.Better = cmp.Or(p.Unit, r.Unit), cmp.Or(Direction(p.Better), r.Better)
	m, _, err := p.readShared(cells, r.out)
	if err != nil {
		return err
	}
	switch stated, _ := parseStatus(p.Status); {
	case m.Status != job.OK:
	case stated != job.OK:
		m.Status, m.Reason = stated, cmp.Or(m.Reason, match.line)
	case p.Status == "" && p.markedFailed(match):
		m.Status, m.Reason = job.Incorrect, "its line is marked as failed: "+match.line
	default:
		found := false
		err := p.readRow(cells, in, r.out, func(read Measurement) error {
			m, found = read, true
			return nil
		})
		if err != nil {
			return err
		}
		if (!found || m.Status == job.OK && !m.hasFigure()) && p.measures() && !p.explainBlank(&m, match, cells) && !found {
			r.out.notef("line %d matches, but has no figure, and was left out: %.60q", match.number, match.line)
			return nil
		}
		if !found && !p.measures() && p.Status == "" {
			return nil
		}
	}
	variables := r.variablesOf(p, match, cells)
	r.name(&m, p, match, variables)
	return r.record(m, match.pattern, variables)
}

// explainBlank gives a row without a figure its status, unless none of the figures' groups took part in the match.
func (p *pattern) explainBlank(m *Measurement, match lineMatch, cells []string) (explained bool) {
	for i, c := range p.columns {
		switch {
		case !c.isFigure() || c.side || match.spans[2*i] < 0:
		case cells[i] == "":
			m.Status, m.Reason = job.Lost, fmt.Sprintf("the group %s matched no figure in: %s", c.header, match.line)
			return true
		default:
			m.Status, m.Reason, explained = job.Unsupported, fmt.Sprintf("%s is %s", c.header, cells[i]), true
		}
	}
	return explained
}

// variablesOf is nil if nothing would use them.
func (r *patternReader) variablesOf(p *pattern, match lineMatch, cells []string) map[string]string {
	if len(p.referenced)+len(r.Wanted) == 0 {
		return nil
	}
	variables := map[string]string{}
	for i, value := range match.heading {
		variables[r.section.variables[i]] = strings.TrimSpace(value)
	}
	for i, group := range p.expression.SubexpNames() {
		if match.spans[2*i] >= 0 {
			variables[group] = cells[i]
		}
	}
	delete(variables, "")
	return variables
}

// name applies the pattern's templates, and puts before the name what they have not used of the section's heading.
func (r *patternReader) name(m *Measurement, p *pattern, match lineMatch, variables map[string]string) {
	for _, field := range []struct {
		template string
		target   *string
	}{{p.Name, &m.Name}, {p.Variant, &m.Variant}, {p.DType, &m.DType}} {
		if field.template != "" {
			*field.target = expandTemplate(field.template, variables, r.Variables)
		}
	}
	var title, parameters string
	for i, value := range match.heading {
		switch variable, value := r.section.variables[i], strings.TrimSpace(value); {
		case variable == "" || value == "" || slices.Contains(p.referenced, variable):
		case variable == sectionVariable:
			title = value
		case rolesByKey[variable] == roleVariant && m.Variant == "":
			m.Variant = value
		case rolesByKey[variable] == roleDType && m.DType == "":
			m.DType = value
		default:
			parameters = joinName(parameters, variable+"="+value)
		}
	}
	m.Name = cmp.Or(joinName(title, parameters, m.Name), unnamedResult)
}

func (r *patternReader) record(m Measurement, pattern int, variables map[string]string) error {
	if err := r.out.sanitize(&m); err != nil {
		return err
	}
	id, has := resultName{m.Origin, m.identity()}, append(figureNames(&m), "\x00"+strconv.Itoa(pattern))
	open := r.latest[id]
	switch {
	case open == nil:
		open = &openResult{}
	case r.Repeats || r.patterns[pattern].Repeats:
		has = slices.DeleteFunc(has, func(name string) bool { return slices.Contains(open.has, name) })
	case slices.ContainsFunc(has, func(name string) bool { return slices.Contains(open.has, name) }):
		open = &openResult{number: open.number + 1}
		r.out.notef("lines with the same name are separate results; if they are repeats of one, say so with repeats")
	}
	open.has, r.latest[id] = append(open.has, has...), open
	if len(r.Wanted) > 0 {
		if open.groups == nil {
			open.groups = map[string]string{}
		}
		maps.Copy(open.groups, variables)
	}
	key := repeatKey{m.Origin, m.identity(), strconv.Itoa(open.number)}
	if err := r.out.repeatOf(m, key.key); err != nil {
		return err
	}
	r.out.measurements[r.out.keyed[key]].Groups = open.groups
	return nil
}

func figureNames(m *Measurement) (names []string) {
	for i, figure := range []*float64{m.Seconds, m.Cycles, m.FLOPsPerSecond, m.BytesPerSecond} {
		if figure != nil {
			names = append(names, []string{job.FigureSeconds, job.FigureCycles, job.FigureTFLOPs, job.FigureGBps}[i])
		}
	}
	for _, metric := range m.Metrics {
		names = append(names, metric.Name)
	}
	return names
}
