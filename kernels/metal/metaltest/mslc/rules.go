package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// rule is something that C++ for OpenCL allows, and that Metal 3.0 refuses, reads otherwise or limits.
type rule struct {
	broken func(*node) bool
	what   string
}

var (
	spellsAType = []string{"VarDecl", "ParmVarDecl", "FieldDecl", "FunctionDecl", "TypedefDecl", "TypeAliasDecl",
		"CStyleCastExpr", "CXXReinterpretCastExpr", "CXXStaticCastExpr"}
)

var rules = []rule{
	{func(n *node) bool { return strings.Contains(n.typeName(), "long long") }, "long long"},
	{func(n *node) bool {
		return slices.Contains(spellsAType, n.kind) && strings.Contains(n.typeName(), "__generic")
	},
		"a pointer or reference with no address space"},
	{isKind("LambdaExpr"), "a lambda"},
	{isKind("public", "protected", "private"), "a derived class"},
	// Here `this` would reach any address space, and in Metal only one.
	{isKind("CXXMethodDecl", "CXXConstructorDecl", "CXXConversionDecl"), "a member function"},
}

func isKind(kinds ...string) func(*node) bool {
	return func(n *node) bool { return slices.Contains(kinds, n.kind) }
}

func checkRules(declarations []*node) error {
	for _, declaration := range declarations {
		if declaration.kind == "VarDecl" && !strings.Contains(declaration.typeName(), "__constant") {
			return fmt.Errorf("error: %s must reside in constant address space", declaration.name())
		}
		for n := range declaration.written() {
			for _, r := range rules {
				if r.broken(n) {
					return fmt.Errorf("error: %s has %s", declaration.name(), r.what)
				}
			}
		}
	}
	return nil
}

var (
	definitionPattern = regexp.MustCompile(`(?ms)^define [^@]*@([\w.]+)\(.*?^}`)
	callPattern       = regexp.MustCompile(`call [^@\n]*@([\w.]+)\(`)
)

// checkRecursion refuses a cycle of calls, whose depth Metal limits to what the host declares.
// It reads the IR, where templates are already instantiated.
func checkRecursion(ir string) error {
	callees := map[string][]string{}
	for _, definition := range definitionPattern.FindAllStringSubmatch(ir, -1) {
		for _, call := range callPattern.FindAllStringSubmatch(definition[0], -1) {
			callees[definition[1]] = append(callees[definition[1]], call[1])
		}
	}
	entered, cleared := map[string]bool{}, map[string]bool{}
	var reachesCycle func(function string) bool
	reachesCycle = func(function string) bool {
		if entered[function] {
			return !cleared[function]
		}
		entered[function] = true
		cleared[function] = !slices.ContainsFunc(callees[function], reachesCycle)
		return !cleared[function]
	}
	for function := range callees {
		if reachesCycle(function) {
			return fmt.Errorf("error: %s has recursion", function)
		}
	}
	return nil
}
