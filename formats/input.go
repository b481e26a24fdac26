package formats

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/internal/textfile"
)

// input is a file, or one output stream of a program. It is read only if its text is asked for.
type input struct {
	// title starts the place of a line in a message.
	title string
	from  io.Reader
	read  bool
	clean string
	// strayLines has the numbers of the first lines with bytes that are not UTF-8 text.
	strayLines []int
}

const maxStrayLines = 5

// isStray also takes U+FFFD, which is what such a byte has become if another program has decoded it.
func isStray(r rune) bool { return r == utf8.RuneError || r == 0 }

// text returns the cleaned text, with standIn for each stray byte.
func (in *input) text(standIn rune) (string, error) {
	if !in.read {
		if err := in.load(); err != nil {
			return "", err
		}
	}
	if len(in.strayLines) == 0 {
		return in.clean, nil
	}
	return strings.Map(func(r rune) rune {
		if isStray(r) {
			return standIn
		}
		return r
	}, in.clean), nil
}

func (in *input) load() error {
	var decoded strings.Builder
	limited := &io.LimitedReader{R: in.from, N: MaxBytes + 1}
	if _, err := io.Copy(&decoded, textfile.NewReader(limited)); err != nil {
		return err
	}
	if limited.N == 0 {
		return errTooLarge
	}
	in.read, in.clean = true, intake.Clean(decoded.String())
	number := 0
	for line := range strings.Lines(in.clean) {
		number++
		if len(in.strayLines) <= maxStrayLines && strings.ContainsFunc(line, isStray) {
			in.strayLines = append(in.strayLines, number)
		}
	}
	return nil
}

// refuseStrayBytes returns what parse makes of the inputs, unless that depends on bytes which are not UTF-8. So such bytes
// are harmless in a log line or in the message of a failure, and an error in a name, a unit or a figure.
func refuseStrayBytes(parse func(standIn rune) (Report, error), inputs ...*input) (Report, error) {
	report, err := parse(utf8.RuneError)
	place := strayPlaces(inputs)
	switch {
	case place == "":
		return report, err
	case err != nil:
		return Report{}, fmt.Errorf("%w. Left as it is: %w", textfile.NotUTF8(place), err)
	}
	// The results depend on the bytes if they change with the stand-in. As a letter and a prefix of units, µ also
	// shows up a row that was passed over because of them.
	other, err := parse('µ')
	if err != nil || !slices.EqualFunc(report.Measurements, other.Measurements, sameButForReason) {
		return Report{}, textfile.NotUTF8(place)
	}
	return report, nil
}

func sameButForReason(a, b Measurement) bool {
	a.Reason = b.Reason
	return reflect.DeepEqual(a, b)
}

// strayPlaces is such as "line 2, line 7", or empty.
func strayPlaces(inputs []*input) string {
	var places []string
	for _, in := range inputs {
		for _, number := range in.strayLines {
			places = append(places, fmt.Sprint(in.title, "line ", number))
		}
	}
	if len(places) > maxStrayLines {
		return strings.Join(places[:maxStrayLines], ", ") + " and more"
	}
	return strings.Join(places, ", ")
}
