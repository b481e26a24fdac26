package formats

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

var goBench = format{
	name: "go-bench",
	detect: func(in *source) bool {
		return anyLine(in.text, isGoLine) || slices.ContainsFunc(in.json(), isGoEvent)
	},
	parse: parseGoBench,
}

func isGoEvent(j intake.JSON) bool { return j.Has("Action", "Package", "Output") }

func isGoLine(line string) bool {
	if strings.HasPrefix(line, "Benchmark") {
		fields := strings.Fields(line)
		return isGoName(fields[0]) && isGoFigures(fields[1:])
	}
	return strings.HasPrefix(line, "goos: ") || strings.HasPrefix(line, "--- FAIL: ") ||
		strings.HasPrefix(line, "--- PASS: ") || strings.HasPrefix(line, "FAIL\t")
}

// isGoName is false for "Benchmarking", as it is for the go tool.
func isGoName(word string) bool {
	rest, found := strings.CutPrefix(word, "Benchmark")
	next, _ := utf8.DecodeRuneInString(rest)
	return found && !unicode.IsLower(next)
}

// isGoFigures matches a count of iterations and a value with its unit.
func isGoFigures(fields []string) bool {
	if len(fields) < 3 || !isCount(fields[0]) {
		return false
	}
	_, err := notation.PointNumber(fields[1])
	return err == nil && !isCount(fields[2])
}

func isCount(word string) bool {
	_, err := strconv.ParseUint(word, 10, 64)
	return err == nil
}

func parseGoBench(in *source, out *collector) error {
	texts, err := goOutputs(in)
	if err != nil {
		return err
	}
	for _, text := range texts {
		reader := goReader{out: out, better: in.Better}
		if err := eachLine(text, reader.line); err != nil {
			return err
		}
		if err := reader.endPackage(); err != nil {
			return err
		}
	}
	return nil
}

// goOutputs undoes go test -json, which cuts lines into events and interleaves packages.
func goOutputs(in *source) ([]string, error) {
	if !slices.ContainsFunc(in.json(), isGoEvent) {
		return []string{in.text}, nil
	}
	var packages []string
	outputs := map[string][]string{}
	err := eachJSON(in, isGoEvent, func(event struct{ Package, Output string }) error {
		if outputs[event.Package] == nil {
			packages = append(packages, event.Package)
		}
		outputs[event.Package] = append(outputs[event.Package], event.Output)
		return nil
	})
	texts := make([]string, len(packages))
	for i, name := range packages {
		texts[i] = strings.Join(outputs[name], "")
	}
	return texts, err
}

type goReader struct {
	out    *collector
	better Direction
	pkg    string
	// started is a benchmark whose figures have not come yet, as when it prints.
	started string
	// crash is a panic, or a failure of the package that no verdict explains.
	crash  string
	failed bool
	// verdicts wait for the package's name, which tests alone print only at their end.
	verdicts []Measurement
}

func (r *goReader) line(line string) error {
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return nil
	}
	switch first := fields[0]; {
	case isGoName(first) && isGoFigures(fields[1:]):
		return r.result(first, fields[2:])
	case isGoName(first) && first != "Benchmark" && len(fields) > 1 && len(fields) < 4 && isCount(fields[1]) && strings.Contains(line, "\t"):
		return fmt.Errorf("the result of %.80q is cut short", first)
	case isGoName(first):
		r.started = first
		r.noteVerdict(fields[1:])
	case r.started != "" && isGoFigures(fields) && strings.Contains(line, "\t"):
		return r.result(r.started, fields[1:])
	case first == "pkg:" && len(fields) == 2:
		return r.startPackage(fields[1])
	case (first == "ok" || first == "FAIL") && len(fields) > 2 && strings.Contains(line, "\t"):
		r.pkg = fields[1]
		switch {
		case first == "ok":
			r.crash = ""
		case r.crash == "" && !r.failed:
			r.crash = strings.Join(fields, " ")
		}
		return r.endPackage()
	default:
		r.noteVerdict(fields)
	}
	return nil
}

var goVerdicts = map[string]job.Status{"PASS:": job.OK, "FAIL:": job.Incorrect, "SKIP:": job.Unsupported}

// noteVerdict records a verdict or a panic, either of which can share a line with a benchmark's name.
func (r *goReader) noteVerdict(fields []string) {
	switch {
	case len(fields) < 2:
	case fields[0] == "---" && len(fields) > 2 && goVerdicts[fields[1]] != "":
		m := untimed(fields[2], goVerdicts[fields[1]], "")
		if m.Status != job.OK {
			m.Reason = "go test says " + strings.TrimSuffix(fields[1], ":")
		}
		r.verdicts, r.failed, r.started = append(r.verdicts, m), r.failed || m.Status == job.Incorrect, ""
	case r.crash == "" && (fields[0] == "panic:" || fields[0] == "fatal" && fields[1] == "error:"):
		r.crash = strings.Join(fields, " ")
	}
}

func (r *goReader) result(name string, figures []string) error {
	r.started, r.crash = "", ""
	if len(figures)%2 != 0 {
		return fmt.Errorf("the result of %.80q has a value without a unit", name)
	}
	m := untimed(r.qualified(name), job.OK, "")
	for pair := range slices.Chunk(figures, 2) {
		value, err := notation.PointNumber(pair[0])
		if err != nil {
			return err
		}
		switch unit := pair[1]; {
		case unit == "ns/op" || unit == "sec/op":
			m.setValue(value, unit, Lower)
		case notation.ParseUnit(unit).Kind == notation.Cycles:
			m.addFigure(unit, value, unit, "")
			m.addSide(unit, value, unit)
		default:
			m.addFigure(unit, value, unit, r.better)
		}
	}
	return r.out.repeat(m)
}

// qualified always has the package, so that a name does not depend on which other packages ran.
func (r *goReader) qualified(name string) string {
	if r.pkg == "" || name == "" {
		return r.pkg + name
	}
	return r.pkg + "." + name
}

// startPackage keeps the verdicts of the package's tests, which come before its header.
func (r *goReader) startPackage(name string) error {
	var err error
	if r.pkg != "" {
		err = r.endPackage()
	}
	r.pkg = name
	return err
}

func (r *goReader) endPackage() error {
	if r.crash != "" {
		if r.pkg == "" && r.started == "" {
			r.started = "go test"
		}
		r.verdicts = append(r.verdicts, untimed(r.started, job.Crashed, r.crash))
	}
	for _, m := range r.verdicts {
		m.Name = r.qualified(m.Name)
		if err := r.out.repeat(m); err != nil {
			return err
		}
	}
	*r = goReader{out: r.out, better: r.better}
	return nil
}
