package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// jsonFormat is a format whose documents are the JSON values that fit. The others are log lines.
func jsonFormat[Document any](name string, fits func(intake.JSON) bool, read func(Document, *source, *collector) error) format {
	return format{
		name:   name,
		detect: func(in *source) bool { return slices.ContainsFunc(in.json(), fits) },
		parse: func(in *source, out *collector) error {
			return eachJSON(in, fits, func(document Document) error { return read(document, in, out) })
		},
	}
}

// or combines two formats: f if the input has its JSON, and otherwise other.
func (f format) or(other format) format {
	return format{
		name:   f.name,
		detect: func(in *source) bool { return f.detect(in) || other.detect(in) },
		parse: func(in *source, out *collector) error {
			if !f.detect(in) && other.detect(in) {
				return other.parse(in, out)
			}
			return f.parse(in, out)
		},
	}
}

func eachJSON[Document any](in *source, fits func(intake.JSON) bool, read func(Document) error) error {
	if err := firstBroken(in.json()); err != nil {
		return err
	}
	for _, value := range in.json() {
		if !fits(value) {
			continue
		}
		var document Document
		if err := value.Decode(&document); err != nil {
			return err
		}
		if err := read(document); err != nil {
			return fmt.Errorf("the JSON from line %d: %w", value.Line, err)
		}
	}
	return nil
}

func firstBroken(values []intake.JSON) error {
	for _, value := range values {
		if value.Err != nil {
			return value.Err
		}
	}
	return nil
}

// oneOrMany reads an array of objects, or one object.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]T)(list))
	}
	*list = make([]T, 1)
	return json.Unmarshal(data, &(*list)[0])
}

// number reads a JSON number, or a string that holds one. As a pointer, it is nil for null.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	var text scalar
	if err := text.UnmarshalJSON(data); err != nil {
		return err
	}
	if string(data) == "null" {
		return errors.New("null is not a number")
	}
	value, err := notation.PointNumber(string(text))
	*n = number(value)
	return err
}

// scalar reads a JSON string as its text, null as "", and anything else as it is written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch {
	case string(data) == "null":
		*s = ""
	case data[0] != '"':
		*s = scalar(data)
	case !slices.Contains(data, '\\'):
		*s = scalar(data[1 : len(data)-1])
	default:
		return json.Unmarshal(data, (*string)(s))
	}
	return nil
}

func converted[N ~float64](numbers []N, unit notation.Unit) []float64 {
	if len(numbers) == 0 {
		return nil
	}
	values := make([]float64, len(numbers))
	for i, n := range numbers {
		values[i] = unit.Convert(float64(n))
	}
	return values
}
