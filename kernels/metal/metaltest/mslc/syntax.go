package main

import (
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// node is a line of clang's syntax tree. The text dump is read, not the JSON one, which omits annotations.
type node struct {
	kind, text string
	children   []*node
}

// parseDeclarations returns the top-level declarations that follow the library.
func parseDeclarations(dump string) ([]*node, error) {
	_, rest, found := strings.Cut(dump, " struct standin_end_of_library\n")
	if !found {
		return nil, errors.New("clang's syntax tree lacks the library")
	}
	ancestors := []*node{{}}
	for line := range strings.Lines(rest) {
		text := strings.TrimLeft(line, "|`- ")
		depth := (len(line) - len(text)) / 2
		if depth < 1 || depth > len(ancestors) {
			return nil, errors.New("cannot read clang's syntax tree at: " + line)
		}
		kind, _, _ := strings.Cut(text, " ")
		n, parent := &node{kind: kind, text: strings.TrimSpace(text)}, ancestors[depth-1]
		parent.children = append(parent.children, n)
		ancestors = append(ancestors[:depth], n)
	}
	return ancestors[0].children, nil
}

// written yields n and what is below it, without the members that clang adds by itself.
func (n *node) written() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.walk(yield) }
}

func (n *node) walk(yield func(*node) bool) bool {
	if strings.HasSuffix(n.kind, "Decl") && strings.Contains(n.text, " implicit ") {
		return true
	}
	return yield(n) && !slices.ContainsFunc(n.children, func(child *node) bool { return !child.walk(yield) })
}

var (
	typePattern = regexp.MustCompile(`'([^']*)'`)
	namePattern = regexp.MustCompile(`(\w+)( '|$| definition$)`)
)

// typeName is the type of a declaration or an expression, as it was spelled.
func (n *node) typeName() string { return firstGroup(typePattern, n.text) }

// name is that of a declaration.
func (n *node) name() string { return firstGroup(namePattern, n.text) }

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
