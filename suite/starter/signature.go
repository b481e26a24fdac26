package starter

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// function is a definition, as far as its text shows. No preprocessor has run, so this is only good for guesses and for plain cases.
type function struct {
	name string
	// prefix is what stands before the name, such as "__global__ void".
	prefix     string
	parameters []parameter
	body       string
}

type parameter struct {
	name, declaration string
	// optional is set for one with a default, and for "..." and "*args".
	optional bool
}

var (
	cComment       = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/`)
	pythonComment  = regexp.MustCompile(`(?s)#[^\n]*|""".*?"""`)
	cDefinition    = regexp.MustCompile(`(?:^|[;{}\n])([^;{}\n]*\bvoid\s+(?:__launch_bounds__\s*\([^)]*\)\s*)?)(\w+)\s*\(`)
	pythonFunction = regexp.MustCompile(`(?m)^((?:@.*\n)*def\s+)(\w+)\s*\(`)
	attribute      = regexp.MustCompile(`\[\[.*?\]\]|\[[^\]]*\]`)
	word           = regexp.MustCompile(`[A-Za-z_]\w*`)
)

func isPython(file string) bool { return path.Ext(file) == ".py" }

// functionsIn lists the top-level functions of Python, or the void functions of a language like C.
func functionsIn(file, source string) (functions []function) {
	comment, definition := cComment, cDefinition
	if isPython(file) {
		comment, definition = pythonComment, pythonFunction
	}
	source = comment.ReplaceAllString(source, " ")
	for _, at := range definition.FindAllStringSubmatchIndex(source, -1) {
		declarations, rest := splitList(source[at[1]:])
		if !isPython(file) && !strings.HasPrefix(strings.TrimPrefix(strings.TrimSpace(rest), "noexcept "), "{") {
			continue
		}
		f := function{prefix: source[at[2]:at[3]], name: source[at[4]:at[5]], body: rest}
		for _, declaration := range declarations {
			if declaration != "" && declaration != "void" {
				f.parameters = append(f.parameters, parameterOf(declaration, isPython(file)))
			}
		}
		functions = append(functions, f)
	}
	return functions
}

// splitList cuts at the commas before the bracket that closes the list.
func splitList(text string) (items []string, rest string) {
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case strings.ContainsRune("([<", c):
			depth++
		case depth > 0 && strings.ContainsRune(")]>", c):
			depth--
		case depth == 0 && (c == ',' || c == ')'):
			if items, start = append(items, strings.TrimSpace(text[start:i])), i+1; c == ')' {
				return items, text[start:]
			}
		}
	}
	return nil, ""
}

func parameterOf(declaration string, python bool) parameter {
	named, _, optional := strings.Cut(declaration, "=")
	p := parameter{declaration: declaration, optional: optional || strings.Contains(named, "...") || python && strings.ContainsAny(named[:1], "*/")}
	switch words := word.FindAllString(attribute.ReplaceAllString(named, ""), -1); {
	case len(words) == 0:
	case python:
		p.name = words[0]
	default:
		p.name = words[len(words)-1]
	}
	return p
}

func (p parameter) has(words ...string) bool {
	return slices.ContainsFunc(word.FindAllString(p.declaration, -1), func(w string) bool { return slices.Contains(words, w) })
}

func (p parameter) isPointer() bool {
	return strings.Contains(p.declaration, "*") || strings.Contains(p.declaration, "[]")
}

// isBuiltIn reports whether Metal supplies the value itself, as it does a thread's position.
func (p parameter) isBuiltIn() bool {
	return strings.Contains(p.declaration, "[[") && !p.has("buffer")
}
