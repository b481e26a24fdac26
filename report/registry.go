package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Writer writes one format of report.
type Writer func(Outcome, Document) (string, error)

// Writers are the formats that --report takes.
var Writers = map[string]Writer{
	"table":     func(o Outcome, _ Document) (string, error) { return o.String(), nil },
	"json":      func(o Outcome, _ Document) (string, error) { return JSON(o) },
	"junit":     documentWriter(JUnit),
	"markdown":  documentWriter(Markdown),
	"benchstat": documentWriter(Benchstat),
}

func documentWriter(write func(Document) string) Writer {
	return func(_ Outcome, d Document) (string, error) { return write(d), nil }
}

// WriterNames lists the formats for a message.
func WriterNames() string { return strings.Join(slices.Sorted(maps.Keys(Writers)), ", ") }

// JSON indents a document, and leaves users' text unescaped.
func JSON(value any) (string, error) {
	var document strings.Builder
	encoder := json.NewEncoder(&document)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return document.String(), err
}
