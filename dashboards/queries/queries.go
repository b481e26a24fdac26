// Package queries is all the SQL that the dashboard runs, one file a query, over the public views alone.
//
// In a file, @name is a parameter. One that stands in a line of the form
//
//	AND (@name = '' OR condition)
//
// is a filter, and may be left out. @words is what a person typed into a list's filter. It is bound as a pattern for each word,
// so that a row has them all, in any order, if
//
//	text ILIKE ALL (string_to_array(@words, ' '))
package queries

import (
	"embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed *.sql
var files embed.FS

// MaxValueBytes bounds a parameter's value.
const MaxValueBytes = 4096

// Query is a statement in which $n stands for Params[n-1]. Every value is text.
type Query struct {
	Name   string
	SQL    string
	Params []string
}

var (
	named    = regexp.MustCompile(`@[a-z]+`)
	numbered = regexp.MustCompile(`\$\d+`)
	comment  = regexp.MustCompile(`(?m)^ *--.*\n`)
	filter   = regexp.MustCompile(`(?m)^( *AND )\((\$\d+) = '' OR (.*)\)\n`)
)

// All lists the queries by name.
var All = sync.OnceValue(func() (all []Query) {
	// Reading embedded files cannot fail.
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		all = append(all, parse(strings.TrimSuffix(entry.Name(), ".sql"), string(text)))
	}
	return all
})

func parse(name, text string) Query {
	q := Query{Name: name}
	q.SQL = named.ReplaceAllStringFunc(text, func(parameter string) string {
		if !slices.Contains(q.Params, parameter[1:]) {
			q.Params = append(q.Params, parameter[1:])
		}
		return fmt.Sprint("$", slices.Index(q.Params, parameter[1:])+1)
	})
	return q
}

// Find returns the query with this name.
func Find(name string) (Query, bool) {
	i := slices.IndexFunc(All(), func(q Query) bool { return q.Name == name })
	if i < 0 {
		return Query{}, false
	}
	return All()[i], true
}

// Bind puts the given values in the order of Params.
func (q Query) Bind(given map[string]string) ([]string, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case !slices.Contains(q.Params, name):
			return nil, fmt.Errorf("%s takes no parameter %.40q, only %q", q.Name, name, q.Params)
		case len(given[name]) > MaxValueBytes:
			return nil, fmt.Errorf("%s is longer than the limit of %d bytes", name, MaxValueBytes)
		}
	}
	values := make([]string, len(q.Params))
	for i, name := range q.Params {
		value, isGiven := given[name]
		if !isGiven && !q.isFilter(i) {
			return nil, fmt.Errorf("%s needs the parameter %s", q.Name, name)
		}
		if name == "words" {
			value = patterns(value)
		}
		values[i] = value
	}
	return values, nil
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func patterns(typed string) string {
	words := strings.Fields(typed)
	for i, word := range words {
		words[i] = "%" + likeEscaper.Replace(word) + "%"
	}
	return strings.Join(words, " ")
}

func (q Query) isFilter(param int) bool {
	return strings.Contains(q.SQL, fmt.Sprintf("($%d = '' OR ", param+1))
}

// Spelled is the statement as a person would write it for these values. It is for copying; the farm never runs it.
func (q Query) Spelled(values []string) string {
	valueOf := func(placeholder string) string {
		n, _ := strconv.Atoi(placeholder[1:]) // It matched as digits.
		return values[n-1]
	}
	// kfarm sql would take a comment at the start for a flag.
	used := filter.ReplaceAllStringFunc(comment.ReplaceAllString(q.SQL, ""), func(line string) string {
		parts := filter.FindStringSubmatch(line)
		if valueOf(parts[2]) == "" {
			return ""
		}
		return parts[1] + parts[3] + "\n"
	})
	return numbered.ReplaceAllStringFunc(used, func(placeholder string) string { return literal(valueOf(placeholder)) })
}

func literal(value string) string {
	quoted := "'" + strings.ReplaceAll(value, "'", "''") + "'"
	if strings.Contains(value, `\`) {
		// This form reads the same whatever standard_conforming_strings is.
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}
