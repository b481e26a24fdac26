package main

import (
	"regexp"
	"slices"
	"strings"
)

// token is a word or a sign of preprocessed source.
type token struct {
	// before is the white space, line markers and pragmas that lead to it.
	before, text string
	// attributes are the [[name(argument)]] of Metal that stood right before it.
	attributes map[string]string
}

type tokens []token

var tokenPattern = regexp.MustCompile(`((?:\s|#.*)*)("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.?\d(?:[eEpP][+-]|[\w.'])*|\w+|::|->|<<|[<>=!]=|\S|$)`)

// tokenize also takes out the attributes, which clang would not know.
func tokenize(source string) (all tokens) {
	var raw tokens
	for _, m := range tokenPattern.FindAllStringSubmatch(source, -1) {
		raw = append(raw, token{before: m[1], text: m[2]})
	}
	var next token
	for i := 0; i < len(raw); i++ {
		if raw.at(i) != "[" || raw.at(i+1) != "[" {
			next.before, next.text = next.before+raw[i].before, raw[i].text
			all, next = append(all, next), token{}
			continue
		}
		end := raw.closing(i)
		if next.attributes == nil {
			next.attributes = map[string]string{}
		}
		for _, a := range raw[i+2 : max(i+2, end-1)].split() {
			next.attributes[a.at(0)] = ""
			if a.at(1) == "(" {
				next.attributes[a.at(0)] = a[2:a.closing(1)].code()
			}
		}
		raw[i : end+1].blank()
		next.before, i = next.before+raw[i:end+1].String(), end
	}
	return all
}

func (ts tokens) at(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].text
}

func oneOf(text string, choices ...string) bool { return slices.Contains(choices, text) }

// closing is the index of the bracket that closes the one at i. For any other token it is i.
func (ts tokens) closing(i int) int {
	for depth := 0; i < len(ts)-1; i++ {
		switch ts[i].text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth <= 0 {
			break
		}
	}
	return i
}

// find is the index of the first of some texts that is outside all brackets, or -1.
func (ts tokens) find(texts ...string) int {
	for i := 0; i < len(ts); i = ts.closing(i) + 1 {
		if oneOf(ts[i].text, texts...) {
			return i
		}
	}
	return -1
}

// split cuts a list after each comma that is outside all brackets, those of templates included.
func (ts tokens) split() (items []tokens) {
	start, angles := 0, 0
	for i := 0; i < len(ts); i = ts.closing(i) + 1 {
		switch ts[i].text {
		case "<":
			angles++
		case ">":
			angles--
		case ",":
			if angles == 0 {
				items, start = append(items, ts[start:i+1]), i+1
			}
		}
	}
	return append(items, ts[start:])
}

// declared is the index of the name in a declarator that ends with a separator, as in "float tile[8][8],".
func (ts tokens) declared() int {
	if i := ts.find("["); i > 0 {
		return i - 1
	}
	return max(0, len(ts)-2)
}

func (ts tokens) attribute(name string) (argument string, found bool) {
	for _, t := range ts {
		if argument, found = t.attributes[name]; found {
			break
		}
	}
	return argument, found
}

// blank removes the tokens, and leaves the rest where it was, for clang's messages.
func (ts tokens) blank() {
	for i := range ts {
		ts[i].text = strings.Repeat(" ", len(ts[i].text))
	}
}

func (ts tokens) String() string {
	var text strings.Builder
	for _, t := range ts {
		text.WriteString(t.before + t.text)
	}
	return text.String()
}

// code is the tokens on one line.
func (ts tokens) code() string {
	var text strings.Builder
	for _, t := range ts {
		if t.before != "" {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
	}
	return strings.TrimSpace(text.String())
}
