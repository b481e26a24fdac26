package intake

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// JSON is an object or array that was found in a text and repaired.
type JSON struct {
	// Line is where it starts.
	Line int
	// Err is set if it never ends.
	Err  error
	data []byte
}

// IsArray tells an array from an object.
func (j JSON) IsArray() bool { return j.data[0] == '[' }

// StartsWith compares the first characters, of which none is white space.
func (j JSON) StartsWith(prefix string) bool {
	for _, c := range j.data {
		if prefix == "" {
			break
		}
		if c != '\n' {
			if c != prefix[0] {
				return false
			}
			prefix = prefix[1:]
		}
	}
	return prefix == ""
}

// Has reports whether every one of keys is a key, at any depth.
func (j JSON) Has(keys ...string) bool {
	for _, key := range keys {
		if !bytes.Contains(j.data, []byte(`"`+key+`":`)) {
			return false
		}
	}
	return true
}

// HasAny reports whether one of keys is a key, at any depth.
func (j JSON) HasAny(keys ...string) bool {
	for _, key := range keys {
		if j.Has(key) {
			return true
		}
	}
	return false
}

// Decode is json.Unmarshal with errors that name the place in the file.
func (j JSON) Decode(into any) error {
	err := json.Unmarshal(j.data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: bad JSON: %w", j.Line+bytes.Count(j.data[:syntax.Offset], []byte("\n")), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the JSON from line %d: %w", j.Line, Mismatch(mismatch))
	}
	if err != nil {
		return fmt.Errorf("the JSON from line %d: %w", j.Line, err)
	}
	return nil
}

// Mismatch words a value of the wrong type in JSON's terms.
func Mismatch(err *json.UnmarshalTypeError) error {
	return fmt.Errorf("%q is of type %s, and must be %s", err.Field, err.Value, jsonType(err.Type))
}

func jsonType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		return "an array"
	default:
		return "a " + t.Kind().String()
	}
}

// FindJSON returns the objects and arrays that start a line, or follow one another, among log lines.
func FindJSON(text string) []JSON {
	var values []JSON
	s := jsonScanner{rest: text, line: 1}
	for s.rest != "" {
		s.rest = strings.TrimLeft(s.rest, " \t")
		if strings.HasPrefix(s.rest, "window.") {
			// The input may be a script that only assigns its data to a variable.
			if end := strings.IndexAny(s.rest, "=\n"); end >= 0 && s.rest[end] == '=' {
				s.rest = strings.TrimLeft(s.rest[end+1:], " ")
			}
		}
		if startsJSON(s.rest) {
			values = append(values, s.value())
			s.rest = strings.TrimPrefix(s.rest, ",")
			continue
		}
		_, s.rest, _ = strings.Cut(s.rest, "\n")
		s.line++
	}
	return values
}

// startsJSON tells a payload from a log line such as "[1/5] Building" or "[[nodiscard]] int f()".
func startsJSON(text string) bool {
	var start []byte
	for text != "" && len(start) < 3 {
		if length := commentLength(text); length > 0 && len(start) > 0 {
			text = text[length:]
		} else {
			start, text = append(start, text[0]), text[1:]
		}
		if start[0] != '{' && start[0] != '[' {
			return false
		}
		text = strings.TrimLeft(text, " \t\n")
	}
	head := string(start)
	return strings.HasPrefix(head, `{"`) || head == `[{"` || len(head) == 3 && head[:2] == "[[" && isDigit(head[2])
}
