package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// jsonLines is our own format: one object a result, a line each or in an array.
var jsonLines = format{
	name:    "jsonl",
	generic: true,
	detect: func(in *source) bool {
		return slices.ContainsFunc(in.json(), func(j intake.JSON) bool { return isResultLine(j) && j.Has("name") && hasResultFigure(j) })
	},
	parse: func(in *source, out *collector) error {
		reader := lineReader{in: in, out: out, layouts: map[string]*layout{}}
		return eachJSON(in, isResultLine, func(rows oneOrMany[resultLine]) error {
			for _, row := range rows {
				if err := reader.read(row); err != nil {
					return err
				}
			}
			return nil
		})
	},
}

func hasResultFigure(j intake.JSON) bool {
	return j.HasAny("seconds", "value", "samples", "status", "metrics", "tflops", "gbps", "cycles", "max_error")
}

// isResultLine passes over structured log lines, but not over a result that lacks its name or its figure.
func isResultLine(j intake.JSON) bool {
	if j.HasAny("level", "msg", "message") {
		return j.Has("name") && j.HasAny("seconds", "value", "samples")
	}
	return j.HasAny("name", "seconds", "value", "samples")
}

// resultLine is a map because any field may tell two results apart.
type resultLine map[string]json.RawMessage

// ownFields are read here. The other fields are read as a table's columns are.
var ownFields = []string{"seconds", "samples", "value", "unit", "better", "metrics"}

type lineReader struct {
	in  *source
	out *collector
	// layouts are by their fields.
	layouts map[string]*layout
}

// resultMetric is an object, or just its value.
type resultMetric struct {
	Value  *number `json:"value"`
	Unit   string  `json:"unit"`
	Better string  `json:"better"`
	Side   bool    `json:"side"`
}

func (m *resultMetric) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &m.Value)
	}
	type plain resultMetric
	return json.Unmarshal(data, (*plain)(m))
}

func (r lineReader) read(row resultLine) error {
	var own resultFigures
	texts := map[string]string{}
	for field, data := range row {
		var err error
		if lower := strings.ToLower(field); slices.Contains(ownFields, lower) {
			err = own.set(lower, data)
		} else {
			err = flatten(texts, field, data, 0)
		}
		if err != nil {
			return err
		}
	}
	fields := slices.Sorted(maps.Keys(texts))
	l, cells, key := r.layout(fields, own.seconds != nil || own.value != nil || own.samples != nil), make([]string, len(fields)), ""
	for i, field := range fields {
		cells[i] = texts[field]
		switch {
		case l.columns[i].keepsApart():
			key += "\x00" + field + "=" + cells[i]
		case l.columns[i].role == roleParameter && strings.Contains(cells[i], ".") && isNumber(cells[i]):
			r.out.notef("the field %.80q is part of each name; if it is a figure, put it in metrics", field)
		}
	}
	m, stated, err := l.readShared(cells, r.out)
	if err != nil {
		return err
	}
	if l.cell(cells, roleName) == "" {
		return errors.New("a result has no name")
	}
	if m.Status == job.OK {
		if err := cmp.Or(own.readValue(&m, r.in), l.readFigures(&m, cells, l.results[0].columns, r.in), own.readMetrics(&m, r.in)); err != nil {
			return err
		}
	}
	if m.Status == job.OK && !stated && m.MaxError == nil && !m.hasFigure() && len(own.metrics) == 0 {
		return fmt.Errorf("%.80q has none of seconds, samples, value, cycles, tflops, gbps, metrics and status", m.Name)
	}
	if key != "" {
		return r.out.repeatOf(m, key)
	}
	return r.out.repeat(m)
}

// flatten spells {"shape": {"m": 8}} as the field shape.m.
func flatten(texts map[string]string, field string, data json.RawMessage, depth int) error {
	if data[0] != '{' || depth == 3 {
		var text scalar
		err := text.UnmarshalJSON(data)
		texts[field] = strings.TrimSpace(string(text))
		if data[0] == '[' {
			texts[field] = strings.ReplaceAll(texts[field], "\n", "")
		}
		return err
	}
	var inner resultLine
	err := json.Unmarshal(data, &inner)
	for key, value := range inner {
		err = cmp.Or(err, flatten(texts, field+"."+key, value, depth+1))
	}
	return err
}

func (r lineReader) layout(fields []string, hasMain bool) *layout {
	key := strings.Join(fields, "\x00") + strconv.FormatBool(hasMain)
	if l := r.layouts[key]; l != nil {
		return l
	}
	columns := make([]column, len(fields))
	for i, field := range fields {
		c := newColumn(field)
		switch own := slices.Contains([]string{"commit", "branch", "machine", "date", "name", "variant", "dtype"}, c.key); {
		case c.role == roleDate && !own, c.key == "range", c.key == "extra":
			c.role = roleIgnored
		case c.role == roleIgnored:
			c.mayName = true
		case c.role >= roleCommit && !own:
			c.role = roleApart
		case c.isFigure() && c.unit == "":
			c.side = true
		case c.isFigure() && c.statistic && c.kind() == notation.Time && hasMain:
			c.side = true
		}
		columns[i] = c
	}
	l := arrange(columns, false)
	l.useSpareColumns()
	l.sortParameters()
	for i := range l.columns {
		if c := &l.columns[i]; c.role == roleValue && hasMain {
			c.role = roleMetric
		}
	}
	l.numbers, l.dates = notation.Numbers{Point: true}, r.in.dates(notation.Dates{})
	r.layouts[key] = l
	return l
}

type resultFigures struct {
	seconds, value *number
	samples        []number
	unit, better   string
	metrics        map[string]resultMetric
}

func (f *resultFigures) set(field string, data json.RawMessage) error {
	into := []any{&f.seconds, &f.samples, &f.value, &f.unit, &f.better, &f.metrics}[slices.Index(ownFields, field)]
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		mismatch.Field = field
		return intake.Mismatch(mismatch)
	}
	return err
}

func (f resultFigures) readValue(m *Measurement, in *source) error {
	unit := cmp.Or(f.unit, in.Unit)
	if f.value != nil {
		if unit == "" {
			return missingUnit(m.Name)
		}
		m.setValue(float64(*f.value), unit, in.Better)
	}
	if err := cmp.Or(m.stateDirection(f.better), checkUnit(unit, column{header: m.Name})); err != nil {
		return err
	}
	if f.seconds != nil {
		m.Seconds, unit = (*float64)(f.seconds), "s"
	}
	if len(f.samples) > 0 {
		parsed, err := timeUnit(cmp.Or(unit, "s"))
		if err != nil {
			return fmt.Errorf("the samples of %.80q: %w", m.Name, err)
		}
		m.Samples = converted(f.samples, parsed)
	}
	return nil
}

func (f resultFigures) readMetrics(m *Measurement, in *source) error {
	for _, name := range slices.Sorted(maps.Keys(f.metrics)) {
		metric := f.metrics[name]
		better, err := parseDirection(metric.Better, "")
		if err := cmp.Or(err, checkUnit(metric.Unit, column{header: name})); err != nil {
			return err
		}
		if metric.Value == nil {
			continue
		}
		if metric.Unit == "" {
			m.addCounter(name, float64(*metric.Value), in.Better)
		} else {
			c := newColumn(name)
			m.addMetric(name, float64(*metric.Value), metric.Unit, in.Better).Side = m.Seconds != nil && c.isFigure() && c.subject == "" && (c.side || c.statistic)
		}
		// To state a direction is to ask for the figure to be judged.
		added := &m.Metrics[len(m.Metrics)-1]
		added.Better, added.Side = cmp.Or(better, added.Better), metric.Side || added.Side && better == ""
	}
	return nil
}
