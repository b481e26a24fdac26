// Package formula evaluates the arithmetic and the conditions of a suite file, such as 2*m*n*k or ROWS*COLS <= 32.
// It is the expr language cut down to plain operators and a few functions, with every number a float64.
package formula

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
	lru "github.com/hashicorp/golang-lru/v2"
)

const maxBytes = 1000

// Values gives names an int, a float64, a bool or a string.
type Values map[string]any

var functions = map[string]any{
	"pow": math.Pow, "mod": math.Mod, "sqrt": math.Sqrt, "log2": math.Log2, "floor": math.Floor, "ceil": math.Ceil, "abs": math.Abs,
	"cdiv": func(a, b float64) float64 { return math.Ceil(a / b) },
	"min":  func(a float64, more ...float64) float64 { return slices.Min(append(more, a)) },
	"max":  func(a float64, more ...float64) float64 { return slices.Max(append(more, a)) },
}

var operators = strings.Fields("+ - * / % ** == != < <= > >= && || ! and or not in")

// Formula is parsed text.
type Formula struct {
	Text string
	// Names are those of the values that it needs.
	Names []string
	// fractional is set by a literal such as 1.0, or a root.
	fractional bool
	// calls are the functions that it uses.
	calls   map[string]any
	program *vm.Program
	refused error
}

// token finds a quoted word, a number, or a name with the bracket of a call.
var token = regexp.MustCompile(`"[^"]*"|'[^']*'|\d[\w.]*|[\pL_][\pL\d_]*(\s*\()?`)

// parsed spares compiling one formula again for each of a suite's jobs. Only a size below 1 is an error.
var parsed, _ = lru.New[string, *Formula](1024)

// Parse checks text. The result may be shared, so it must not be changed.
func Parse(text string) (*Formula, error) {
	if f, found := parsed.Get(text); found {
		return f, nil
	}
	switch {
	case len(text) > maxBytes:
		return nil, fmt.Errorf("a formula has at most %d bytes", maxBytes)
	case strings.Contains(text, "//"), strings.Contains(text, "/*"):
		return nil, fmt.Errorf("%q is not a formula: to divide whole numbers, write floor(a/b) or cdiv(a, b)", text)
	}
	f := &Formula{Text: text, calls: map[string]any{"mod": math.Mod}}
	var err error
	f.program, err = expr.Compile(f.escapeNames(), expr.DisableAllBuiltins(), expr.Optimize(false), expr.Patch(f))
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(strings.ReplaceAll(syntax.Message, "$", ""))
	}
	if f.refused != nil {
		err = f.refused
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a formula: %w", text, err)
	}
	parsed.Add(text, f)
	return f, nil
}

// escapeNames lists the names and puts $_ before each, since a size may be called "in" or "let".
func (f *Formula) escapeNames() string {
	var escaped strings.Builder
	done := 0
	for _, at := range token.FindAllStringSubmatchIndex(f.Text, -1) {
		word, isCall := strings.TrimRight(f.Text[at[0]:at[1]], "( \t"), at[2] >= 0
		before := strings.TrimSpace(f.Text[:at[0]])
		followsOperand := before != "" && !strings.ContainsAny(before[len(before)-1:], "+-*/%<>=!&|?:,([")
		isOperator := word == "not" || followsOperand && slices.Contains(operators, word)
		if isCall || isOperator || strings.ContainsAny(word[:1], `"'0123456789`) || word == "true" || word == "false" {
			continue
		}
		if !slices.Contains(f.Names, word) {
			f.Names = append(f.Names, word)
		}
		escaped.WriteString(f.Text[done:at[0]] + "$_")
		done = at[0]
	}
	return escaped.String() + f.Text[done:]
}

// Visit implements ast.Visitor. It makes every number a float64, and refuses the rest of the language.
func (f *Formula) Visit(node *ast.Node) {
	allowed := true
	switch n := (*node).(type) {
	case *ast.IntegerNode:
		ast.Patch(node, &ast.FloatNode{Value: float64(n.Value)})
	case *ast.FloatNode:
		f.fractional = true
	case *ast.IdentifierNode:
		f.fractional = f.fractional || n.Value == "sqrt"
		if !strings.HasPrefix(n.Value, "$_") {
			f.calls[n.Value], allowed = functions[n.Value]
		}
	case *ast.BinaryNode:
		if allowed = slices.Contains(operators, n.Operator); n.Operator == "%" {
			ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: "mod"}, Arguments: []ast.Node{n.Left, n.Right}})
		}
	case *ast.UnaryNode, *ast.CallNode, *ast.ConditionalNode, *ast.BoolNode, *ast.StringNode, *ast.ArrayNode:
	default:
		allowed = false
	}
	if !allowed {
		f.refused = fmt.Errorf("it may have numbers, names, brackets, %s, a ? b : c, and the functions %s",
			strings.Join(operators, " "), strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
}

// Evaluate returns a float64, a bool or a string.
func (f *Formula) Evaluate(values Values) (any, error) {
	environment := maps.Clone(f.calls)
	for _, name := range f.Names {
		value, known := values[name]
		if !known {
			return nil, fmt.Errorf("%q is not defined (known: %s)", name, strings.Join(slices.Sorted(maps.Keys(values)), ", "))
		}
		if n, ok := value.(int); ok {
			value = float64(n)
		}
		environment["$_"+name] = value
	}
	result, err := vm.Run(f.program, environment)
	if failure, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("%s cannot be worked out: %s", f.Text, failure.Message)
	}
	return result, err
}

// Fractional reports whether f is meant as a fraction even where its value is whole: it has a decimal point, a root, or a fraction among its values.
func (f *Formula) Fractional(values Values) bool {
	return f.fractional || slices.ContainsFunc(f.Names, func(name string) bool {
		_, is := values[name].(float64)
		return is
	})
}

// Holds evaluates a condition.
func (f *Formula) Holds(values Values) (bool, error) {
	result, err := f.Evaluate(values)
	holds, ok := result.(bool)
	if err == nil && !ok {
		err = fmt.Errorf("%s must be a condition, such as a*b <= 32", f.Text)
	}
	return holds, err
}

// Number parses and evaluates text, whose value must be a finite number.
func Number(text string, values Values) (float64, error) {
	f, err := Parse(text)
	if err != nil {
		return 0, err
	}
	return f.Number(values)
}

// Number evaluates f, whose value must be a finite number.
func (f *Formula) Number(values Values) (float64, error) {
	result, err := f.Evaluate(values)
	x, ok := result.(float64)
	if err == nil && (!ok || math.IsNaN(x) || math.IsInf(x, 0)) {
		err = fmt.Errorf("%s is %v, and must be a number", f.Text, result)
	}
	return x, err
}

// Count is Number for a whole number from least up.
func Count(text string, values Values, least int) (int, error) {
	x, err := Number(text, values)
	switch {
	case err != nil:
	case x != math.Trunc(x):
		err = fmt.Errorf("%s is %v, and must be whole; cdiv(a, b) divides and rounds up", text, x)
	case x < float64(least) || x > 1<<53:
		err = fmt.Errorf("%s is %v, and must be from %d to 2^53", text, x, least)
	}
	return int(x), err
}

// SplitCall takes "name(a, f(b, c))" apart. Any other text is returned as a name without arguments.
func SplitCall(text string) (name string, arguments []string) {
	text = strings.TrimSpace(text)
	name, rest, isCall := strings.Cut(text, "(")
	depth, start := 0, 0
	for i, c := range rest {
		switch {
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ')' && i < len(rest)-1:
			return text, nil
		case depth == 0 && (c == ',' || c == ')' && i > 0):
			arguments, start = append(arguments, rest[start:i]), i+1
		}
	}
	if isCall && (depth > 0 || start < len(rest)-1 || !strings.HasSuffix(rest, ")")) {
		return text, nil
	}
	return strings.TrimSpace(name), arguments
}
