package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/kernelfarm/kernelfarm/internal/textfile"
)

// The limits on a list of series.
const (
	MaxSeriesBytes  = 64 << 20
	MaxSeriesPoints = 5_000_000
)

// Series is one benchmark's values in order. NaN marks a gap.
type Series struct {
	Name   string
	Values []float64
}

const seriesShape = `a JSON array such as [{"name": "a", "values": [1.5, null, 1.6]}]`

// ReadSeries reads a JSON array of objects with a name and values. Other keys are ignored.
func ReadSeries(file io.Reader) ([]Series, error) {
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), MaxSeriesBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxSeriesBytes {
		return nil, fmt.Errorf("it is past the limit of %d MiB", MaxSeriesBytes>>20)
	}
	if err := textfile.Check(string(text)); err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		return nil, errors.New("it must be " + seriesShape)
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d, byte %d: bad JSON: %w; a missing value is written null", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax.Offset, err)
		}
		return nil, err
	}
	return decodeSeries(json.NewDecoder(bytes.NewReader(text)))
}

// decodeSeries reads a well-formed array an item at a time, so that it can stop at the limit.
func decodeSeries(array *json.Decoder) (all []Series, err error) {
	if _, err := array.Token(); err != nil {
		return nil, err
	}
	numbers, room := map[string]int{}, MaxSeriesPoints
	for number := 1; array.More(); number++ {
		var item struct {
			Name   *string
			Values json.RawMessage
		}
		if array.Decode(&item) != nil || item.Name == nil {
			return nil, fmt.Errorf(`series %d must be an object whose "name" is a string, in %s`, number, seriesShape)
		}
		if earlier := numbers[*item.Name]; earlier != 0 {
			return nil, fmt.Errorf("series %d and %d are both named %.100q", earlier, number, *item.Name)
		}
		values, err := decodeValues(item.Values, room)
		if err != nil {
			return nil, fmt.Errorf("series %.100q: %w", *item.Name, err)
		}
		all, numbers[*item.Name], room = append(all, Series{*item.Name, values}), number, room-len(values)
	}
	return all, nil
}

// decodeValues reads well-formed JSON. In an array of numbers and nulls, every comma parts two of them.
func decodeValues(text []byte, room int) (values []float64, err error) {
	if !bytes.HasPrefix(text, []byte("[")) {
		return nil, errors.New(`"values" must be an array of numbers`)
	}
	if bytes.Count(text, []byte(",")) >= max(1, room) {
		return nil, fmt.Errorf("it is past the limit of %d values in all", MaxSeriesPoints)
	}
	var items []json.RawMessage
	if err := json.Unmarshal(text, &items); err != nil {
		return nil, err
	}
	values = make([]float64, len(items))
	for i, item := range items {
		// For null, Unmarshal leaves the NaN in place.
		values[i] = math.NaN()
		if json.Unmarshal(item, &values[i]) != nil {
			return nil, fmt.Errorf("values[%d] is %.40s, and must be null or a number within ±1.8e308", i, item)
		}
	}
	return values, nil
}
