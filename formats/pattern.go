package formats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

// regex is the format of output that only the patterns read.
var regex = format{name: regexName, generic: true, detect: func(*source) bool { return false }}

// pattern is a compiled job.Pattern. Its named groups are read as the columns of a table are.
type pattern struct {
	job.Pattern
	expression *regexp.Regexp
	*layout
	// referenced are the variables that its name, variant and dtype use.
	referenced []string
	// unused are groups that neither it nor the caller has a use for.
	unused []string
}

// sectionVariable stands for the group called name in a section's heading.
const sectionVariable = "section"

// section is a compiled Options.Section.
type section struct {
	expression *regexp.Regexp
	// variables has the name under which each group is known, or "".
	variables []string
}

func (o Options) compileSection() (section, error) {
	if o.Section == "" {
		return section{}, nil
	}
	expression, err := regexp.Compile(o.Section)
	if err != nil {
		return section{}, fmt.Errorf("the section: %w", err)
	}
	variables := slices.Clone(expression.SubexpNames())
	if i := slices.Index(variables, "name"); i >= 0 {
		variables[i] = sectionVariable
	} else if strings.Join(variables, "") == "" {
		// With no named group, the first group names it, or else the whole match.
		variables[min(1, len(variables)-1)] = sectionVariable
	}
	return section{expression, variables}, nil
}

func (o Options) compilePatterns() (patterns []*pattern, s section, err error) {
	if s, err = o.compileSection(); err != nil {
		return nil, s, err
	}
	for i, given := range o.Patterns {
		p, err := o.compilePattern(given, s)
		if err != nil {
			return nil, s, fmt.Errorf("%s%w", o.patternTitle(i), err)
		}
		patterns = append(patterns, p)
	}
	return patterns, s, nil
}

func (o Options) patternTitle(i int) string {
	if len(o.Patterns) == 1 {
		return "the pattern"
	}
	return fmt.Sprint("pattern ", i+1)
}

// compilePattern's errors continue the pattern's title.
func (o Options) compilePattern(given job.Pattern, s section) (p *pattern, err error) {
	p = &pattern{Pattern: given, referenced: job.VariablesIn(given.Name, given.Variant, given.DType)}
	if p.expression, err = regexp.Compile(given.Match); err != nil {
		return nil, fmt.Errorf(": %w", err)
	}
	groups := p.expression.SubexpNames()
	known := slices.Concat(groups, s.variables, slices.Collect(maps.Keys(o.Variables)))
	known = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(known))), func(name string) bool { return name == "" })
	for _, name := range p.referenced {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf(" uses $%s, which is no group of it or of the section, nor in the matrix (known: %s)", name, strings.Join(known, ", "))
		}
	}
	_, statusErr := parseStatus(given.Status)
	_, betterErr := parseDirection(given.Better, "")
	if err := cmp.Or(statusErr, betterErr); err != nil {
		return nil, fmt.Errorf(": %w", err)
	}
	if err := p.arrangeGroups(groups, o); err != nil {
		return nil, err
	}
	names := func(c column) bool { return c.role >= roleName && c.role <= roleDType }
	switch {
	case p.Name+p.Variant+p.DType+p.Status+o.Section == "" && !p.any(names):
		return nil, errors.New(` needs a group for the name, such as (?P<name>\S+), or in a suite file the key "name"`)
	case !p.hasFigures() && !p.statesVerdict():
		return nil, errors.New(` needs a group for a figure, such as (?P<ms>[\d.]+), (?P<cycles>\d+), or (?P<value>[\d.]+) with (?P<unit>\S+)`)
	default:
		return p, nil
	}
}

// arrangeGroups gives each group its role. What is not known to be anything else tells results apart.
func (p *pattern) arrangeGroups(groups []string, o Options) error {
	parameter := func(group string) column { return column{header: group, label: group, role: roleParameter} }
	columns := make([]column, len(groups))
	for i, group := range groups {
		used := slices.Contains(p.referenced, group) || slices.Contains(o.Wanted, group)
		columns[i] = newColumn(group)
		switch {
		case group == "":
		// B, S or bytes is a shape, and no figure, if a name or a formula is made of it.
		case used && (columns[i].isFigure() && !columns[i].side || columns[i].role == roleUnknown):
			columns[i] = parameter(group)
		case columns[i].role == roleIgnored && !p.Repeats && !o.Repeats:
			columns[i] = parameter(group)
		}
	}
	p.layout = arrange(columns, false)
	for i, group := range groups {
		c := &p.columns[i]
		switch {
		case p.uses(i):
		case c.role <= roleDType:
			*c = parameter(group)
		default:
			return fmt.Errorf("'s groups %s and %s mean the same; keep one, or call one metric_%[1]s", group, groups[p.only[c.role]])
		}
		if c.role == roleParameter && p.Name != "" && !slices.Contains(p.referenced, group) && !slices.Contains(o.Wanted, group) {
			p.unused = append(p.unused, group)
		}
		if c.role == roleParameter && slices.Contains(p.referenced, group) {
			c.role = roleIgnored
		}
	}
	return nil
}

// measures reports whether p reads figures, and not only a verdict.
func (p *pattern) measures() bool {
	return p.any(func(c column) bool { return c.isFigure() && !c.side })
}

// statesVerdict reports whether p itself says which of its lines have failed.
func (p *pattern) statesVerdict() bool {
	return p.Status != "" || p.any(func(c column) bool { return c.role == roleStatus || c.role == rolePassed || c.role == roleFailed })
}

// expandTemplate fills in a template from a line's variables, or else the caller's.
func expandTemplate(template string, variables, others map[string]string) string {
	return os.Expand(template, func(name string) string {
		if value, own := variables[name]; own {
			return value
		}
		return others[name]
	})
}

// Groups lists the variables that the patterns and the section give to a measurement.
func (o Options) Groups() (names []string) {
	patterns, s, _ := o.compilePatterns() // Validate reports the error.
	names = slices.Clone(s.variables)
	for _, p := range patterns {
		names = append(names, p.expression.SubexpNames()...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// PatternsGive reports whether the patterns give rows a variant, or a dtype, of their own.
func (o Options) PatternsGive() (variant, dtype bool) {
	for _, p := range o.Patterns {
		variant, dtype = variant || p.Variant != "", dtype || p.DType != ""
	}
	for _, group := range o.Groups() {
		role := newColumn(group).role
		variant, dtype = variant || role == roleVariant, dtype || role == roleDType
	}
	return variant, dtype
}
