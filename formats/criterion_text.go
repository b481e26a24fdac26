package formats

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// criterionText is what cargo bench prints, whether through Criterion or libtest.
var criterionText = format{
	name: "criterion-text",
	detect: func(in *source) bool {
		return anyLine(in.text, func(line string) bool {
			_, interval, _ := cutInterval(line, "time:")
			return len(interval) == intervalFields || strings.HasPrefix(line, "test result: ") ||
				strings.HasPrefix(line, "test ") && strings.Contains(line, " bench:") ||
				strings.HasPrefix(line, "Benchmarking ") && strings.Contains(line, ": Warming up for ")
		})
	},
	parse: func(in *source, out *collector) error {
		reader := cargoReader{out: out, better: in.Better}
		if err := eachLine(in.text, reader.line); err != nil {
			return err
		}
		return reader.end()
	},
}

// An interval is a low, a typical and a high value, each with its unit.
const intervalFields = 6

// cutInterval finds "label [a b c]" at the end of a line. The fields are nil if it does not close.
func cutInterval(line, label string) (before string, fields []string, found bool) {
	at := strings.LastIndex(line, label)
	if at < 0 {
		return "", nil, false
	}
	inner, found := strings.CutPrefix(strings.TrimLeft(line[at+len(label):], " \t"), "[")
	if inner, closed := strings.CutSuffix(inner, "]"); found && closed {
		fields = strings.Fields(inner)
	}
	// An interval of percentages is a change from the last run.
	return strings.TrimSpace(line[:at]), fields, found && !strings.Contains(inner, "%")
}

type cargoReader struct {
	out    *collector
	better Direction
	// previous is the line before, where Criterion puts a long name.
	previous string
	// started is a benchmark or test that has no result yet.
	started string
	// held is the last result, which a line of throughput may follow.
	held     *Measurement
	panicked string
	failed   bool
}

func (r *cargoReader) line(line string) error {
	line = strings.TrimSpace(line)
	if line == "" {
		return nil
	}
	previous := r.previous
	r.previous = line
	if name, interval, found := cutInterval(line, "time:"); found && (interval == nil || len(interval) == intervalFields) {
		// A log line can come between a long name and its time.
		if name == "" && (r.started == "" || strings.HasPrefix(previous, r.started)) {
			name = previous
		}
		return r.criterionResult(cmp.Or(name, r.started), interval)
	}
	if _, interval, found := cutInterval(line, "thrpt:"); found && len(interval) == intervalFields && r.held != nil {
		return r.throughput(interval[2], interval[3])
	}
	switch {
	case strings.HasPrefix(line, "test result: "):
		return r.summary(line)
	case strings.HasPrefix(line, "test "):
		if name, outcome, found := strings.Cut(line[len("test "):], " ..."); found {
			r.started = strings.TrimSpace(name)
			return r.libtestOutcome(strings.TrimSpace(outcome))
		}
	case strings.HasPrefix(line, "Benchmarking "):
		if name, _, found := strings.Cut(line[len("Benchmarking "):], ": Warming up for "); found {
			r.started = strings.TrimSpace(name)
		}
	case strings.HasPrefix(line, "thread '") && strings.Contains(line, " panicked at "):
		r.panicked = line
	case previous == r.panicked && strings.HasSuffix(previous, ":"):
		// Since Rust 1.73 the message is on the next line.
		r.panicked += " " + line
	case strings.HasPrefix(line, "error: bench failed"), strings.HasPrefix(line, "error: test failed"),
		strings.HasPrefix(line, "error: could not compile"):
		return r.crash(cmp.Or(r.panicked, line))
	case r.started != "":
		return r.libtestOutcome(line)
	}
	return nil
}

func (r *cargoReader) criterionResult(name string, interval []string) error {
	if interval == nil {
		return errors.New("the time is cut short")
	}
	value, err := notation.PointNumber(interval[2])
	if err != nil {
		return err
	}
	m := untimed(name, job.OK, "")
	m.setValue(value, interval[3], cmp.Or(r.better, Lower))
	return r.hold(m)
}

func (r *cargoReader) throughput(text, unit string) error {
	value, err := notation.PointNumber(text)
	// The prefix changes with the value, so it cannot stay in the unit.
	if prefix, found := strings.CutSuffix(unit, "elem/s"); found {
		value, unit = value*cmp.Or(map[string]float64{"K": 1e3, "M": 1e6, "G": 1e9}[prefix], 1), "elements/s"
	}
	r.held.addRate("throughput", value, unit)
	return err
}

// libtestOutcome reads what follows "test NAME ...", on that line or after the test's own output.
// It leaves out ignored tests, since cargo bench ignores every unit test.
func (r *cargoReader) libtestOutcome(outcome string) error {
	figures, isBench := strings.CutPrefix(outcome, "bench:")
	switch {
	case outcome == "ok":
		return r.hold(untimed(r.started, job.OK, ""))
	case outcome == "FAILED":
		return r.hold(untimed(r.started, job.Incorrect, cmp.Or(r.panicked, "the test failed")))
	case outcome == "ignored", strings.HasPrefix(outcome, "ignored, "):
		r.started = ""
		return nil
	case !isBench:
		return nil
	}
	figure, rest, complete := strings.Cut(figures, "(+/-")
	if !complete {
		return fmt.Errorf("the result of %.80q is cut short", r.started)
	}
	text, unit := notation.SplitQuantity(figure)
	value, err := notation.PointNumber(text)
	if err != nil {
		return err
	}
	m := untimed(r.started, job.OK, "")
	m.setValue(value, unit, cmp.Or(r.better, Lower))
	if err := r.hold(m); err != nil {
		return err
	}
	if _, rate, found := strings.Cut(rest, "="); found {
		return r.throughput(notation.SplitQuantity(rate))
	}
	return nil
}

func (r *cargoReader) summary(line string) error {
	if strings.HasPrefix(line, "test result: FAILED") && !r.failed {
		// Under --quiet the failed tests have no lines of their own.
		return r.hold(untimed("cargo", job.Incorrect, line))
	}
	r.started, r.panicked = "", ""
	return nil
}

func (r *cargoReader) crash(reason string) error {
	if r.failed && r.started == "" {
		return nil
	}
	return r.hold(untimed(cmp.Or(r.started, "cargo"), job.Crashed, reason))
}

func (r *cargoReader) hold(m Measurement) error {
	err := r.flush()
	r.held, r.started, r.panicked, r.failed = &m, "", "", r.failed || m.Status != job.OK
	return err
}

func (r *cargoReader) flush() error {
	if r.held == nil {
		return nil
	}
	return r.out.add(*r.held)
}

func (r *cargoReader) end() error {
	var err error
	switch {
	case r.panicked != "":
		err = r.crash(r.panicked)
	case r.started != "":
		err = r.hold(untimed(r.started, job.Lost, "the output ends before its result"))
	}
	return errors.Join(err, r.flush())
}
