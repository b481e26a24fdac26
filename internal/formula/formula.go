// Package formula evaluates arithmetic over named values, such as 2*m*n*k.
package formula

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"strconv"
)

// maxBytes keeps the recursion shallow.
const maxBytes = 1000

var operators = map[token.Token]func(a, b float64) float64{
	token.ADD: func(a, b float64) float64 { return a + b },
	token.SUB: func(a, b float64) float64 { return a - b },
	token.MUL: func(a, b float64) float64 { return a * b },
	token.QUO: func(a, b float64) float64 { return a / b },
}

var functions = map[string]func(a, b float64) float64{"pow": math.Pow, "min": math.Min, "max": math.Max}

// Evaluate computes text, asking value for each name in it.
func Evaluate(text string, value func(name string) (float64, error)) (float64, error) {
	if len(text) > maxBytes {
		return 0, fmt.Errorf("a formula has at most %d bytes", maxBytes)
	}
	tree, err := parser.ParseExpr(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a formula: %w", text, err)
	}
	return evaluate(tree, value)
}

func evaluate(node ast.Expr, value func(string) (float64, error)) (float64, error) {
	apply := func(f func(a, b float64) float64, left, right ast.Expr) (float64, error) {
		a, err := evaluate(left, value)
		if err != nil {
			return 0, err
		}
		b, err := evaluate(right, value)
		return f(a, b), err
	}
	switch n := node.(type) {
	case *ast.BasicLit:
		return strconv.ParseFloat(n.Value, 64)
	case *ast.Ident:
		return value(n.Name)
	case *ast.ParenExpr:
		return evaluate(n.X, value)
	case *ast.BinaryExpr:
		if f, ok := operators[n.Op]; ok {
			return apply(f, n.X, n.Y)
		}
	case *ast.CallExpr:
		name, _ := n.Fun.(*ast.Ident)
		if f, ok := functions[name.String()]; ok && len(n.Args) == 2 {
			return apply(f, n.Args[0], n.Args[1])
		}
		if name.String() == "log2" && len(n.Args) == 1 {
			x, err := evaluate(n.Args[0], value)
			return math.Log2(x), err
		}
	}
	return 0, fmt.Errorf("a formula has only numbers, names, + - * /, brackets, pow(a, b), min(a, b), max(a, b) and log2(a); see column %d", node.Pos())
}
