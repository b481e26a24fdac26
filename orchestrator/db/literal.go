package db

import "strings"

var literalEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`)

// Literal quotes text for a statement that can take no parameter, in a form that reads the same whatever standard_conforming_strings is.
func Literal(text string) string { return "E'" + literalEscaper.Replace(text) + "'" }
