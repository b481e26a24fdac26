package formats

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

var catch2XML = format{
	name:   "catch2-xml",
	detect: func(in *source) bool { return anyLine(in.text, startsCatch2XML) },
	parse:  parseCatch2XML,
}

func startsCatch2XML(line string) bool {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "<?xml") {
		_, line, _ = strings.Cut(line, "?>")
	}
	return strings.HasPrefix(line, "<Catch2TestRun") || strings.HasPrefix(line, "<Catch ") || strings.HasPrefix(line, "<Catch>")
}

// parseCatch2XML reads each run in the text, and skips the log lines around them.
func parseCatch2XML(in *source, out *collector) error {
	for rest, number := in.text, 1; rest != ""; {
		// Only a line's start is looked at, since many runs may share it.
		const enough = 512
		line, _, _ := strings.Cut(rest[:min(len(rest), enough)], "\n")
		length := min(len(line)+1, len(rest))
		if startsCatch2XML(line) {
			decoder := xml.NewDecoder(strings.NewReader(rest))
			// What tests print goes into the XML unescaped, and the text is UTF-8 by now whatever it declares.
			decoder.Strict = false
			decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
			if err := (&catch2XMLReader{out: out}).run(decoder); err != nil {
				within, _ := decoder.InputPos()
				return fmt.Errorf("line %d: %w", number+within-1, err)
			}
			length = int(decoder.InputOffset())
		}
		rest, number = rest[length:], number+strings.Count(rest[:length], "\n")
	}
	return nil
}

type catch2XMLReader struct {
	out     *collector
	current catch2Case
	// path is the test case and its open sections.
	path []string
	// quoting is set inside the element whose text says why the case failed or was skipped.
	quoting bool
	why     []byte
	fatal   bool
}

func (r *catch2XMLReader) run(decoder *xml.Decoder) error {
	for {
		token, err := decoder.RawToken()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && syntax.Msg != "unexpected EOF" {
			return fmt.Errorf("bad XML: %s; if the tests print, have Catch2 write to a file with --out", syntax.Msg)
		}
		if err != nil {
			return errors.New("the XML is cut short; did the program that wrote it finish?")
		}
		switch token := token.(type) {
		case xml.StartElement:
			err = r.start(token)
		case xml.CharData:
			if r.quoting {
				r.why = append(append(r.why, token...), ' ')
			}
		case xml.EndElement:
			if token.Name.Local == "Catch2TestRun" || token.Name.Local == "Catch" {
				return nil
			}
			err = r.end(token.Name.Local)
		}
		if err != nil {
			return err
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

func (r *catch2XMLReader) start(element xml.StartElement) error {
	switch name := element.Name.Local; name {
	case "TestCase":
		*r = catch2XMLReader{out: r.out, current: catch2Case{name: attribute(element, "name"), status: job.Lost, reason: "it has no verdict"}}
		r.path = []string{r.current.name}
	case "Section":
		r.path = append(r.path, attribute(element, "name"))
		if len(r.path) > maxCatch2Depth {
			return fmt.Errorf("sections are nested deeper than the limit of %d", maxCatch2Depth)
		}
	case "BenchmarkResults":
		m := untimed(joinName(joinName(r.path...), attribute(element, "name")), job.Crashed, "the benchmark did not finish")
		r.current.benchmarks = append(r.current.benchmarks, m)
		return checkNameLength(m.Name)
	case "mean", "failed":
		return r.finishBenchmark(element)
	case "Expression", "Exception", "Failure", "FatalErrorCondition", "Skip":
		r.fatal = r.fatal || name == "FatalErrorCondition"
		if len(r.why) == 0 && attribute(element, "success") != "true" {
			r.quoting = true
			r.why = fmt.Appendf(r.why, "%s ", attribute(element, "type"))
		}
	case "OverallResult":
		r.verdict(element)
	}
	return nil
}

func (r *catch2XMLReader) finishBenchmark(element xml.StartElement) error {
	if len(r.current.benchmarks) == 0 {
		return nil
	}
	m := &r.current.benchmarks[len(r.current.benchmarks)-1]
	if element.Name.Local == "failed" {
		*m = untimed(m.Name, job.Crashed, attribute(element, "message"))
		return nil
	}
	mean, err := notation.PointNumber(attribute(element, "value"))
	*m = timed(m.Name, notation.Nanoseconds.Convert(mean), nil)
	return err
}

func (r *catch2XMLReader) verdict(element xml.StartElement) {
	c, skips := &r.current, attribute(element, "skips")
	c.reason = strings.Join(strings.Fields(string(r.why)), " ")
	r.why = nil
	switch passed := attribute(element, "success") == "true"; {
	case !passed && r.fatal:
		c.status = job.Crashed
	case !passed:
		c.status = job.Incorrect
	case skips != "" && skips != "0":
		c.status = job.Unsupported
	default:
		c.status, c.reason = job.OK, ""
	}
}

func (r *catch2XMLReader) end(name string) error {
	switch name {
	case "Section":
		r.path = r.path[:max(0, len(r.path)-1)]
	case "Expression", "Exception", "Failure", "FatalErrorCondition", "Skip":
		r.quoting = false
	case "TestCase":
		finished := r.current
		*r = catch2XMLReader{out: r.out}
		return finished.addTo(r.out)
	}
	return nil
}
