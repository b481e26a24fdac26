package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The symbols by which the IR shows what a kernel uses.
const (
	constantPrefix    = "standin.constant."
	definedPrefix     = "standin.defined."
	threadgroupPrefix = "standin_threadgroup_"
	// threadgroupGap follows each threadgroup variable, so that an overrun does not land in the next.
	threadgroupGap = 4096
)

// unit is Metal source, rewritten where no macro could make it C++ for OpenCL.
type unit struct {
	tokens
	// kernels are by the name that the host asks for, and templates by their own.
	kernels, templates map[string]kernel
	constants          []functionConstant
	// dependent holds the function constants, and the constants that are worked out from them.
	dependent map[string]bool
	swizzles  map[string]bool
	// bfloats holds the names of that type.
	bfloats map[string]bool
}

type functionConstant struct{ name, namespace, index string }

var loopHint = regexp.MustCompile(`(?m)^[ \t]*#pragma (clang loop|unroll|METAL).*`)

func translate(preprocessed string) *unit {
	// Unrolling would cost more in compiling than it saves in running.
	preprocessed = loopHint.ReplaceAllString(preprocessed, "")
	u := &unit{
		tokens: tokenize(preprocessed), kernels: map[string]kernel{}, templates: map[string]kernel{},
		dependent: map[string]bool{}, swizzles: map[string]bool{}, bfloats: map[string]bool{"bfloat": true},
	}
	for i := range u.tokens {
		u.rewriteWord(i)
	}
	u.readDeclarations(u.tokens, "")
	return u
}

var (
	swizzlePattern = regexp.MustCompile(`^([xyzw]{2,4}|[rgba]{1,4})$`)
	bfloatLiteral  = regexp.MustCompile(`(?i)^([\d.][\d.e+-]*)bf$`)
	// Only OpenCL's own keywords can qualify a method. Without one, it serves an object in any space.
	methodSpaces = map[string]string{"thread": "      ", "device": "__global", "constant": "__constant"}
)

func (u *unit) rewriteWord(i int) {
	t, previous := &u.tokens[i], u.at(i-1)
	endsSignature := (previous == ")" || previous == "const" && u.at(i-2) == ")") && oneOf(u.at(i+1), "{", ":", ";", "=", "->")
	switch {
	case endsSignature && methodSpaces[t.text] != "":
		t.text = methodSpaces[t.text]
	case t.text == "threadgroup" && (oneOf(previous, "{", "}", "volatile") || strings.HasSuffix(previous, ";")):
		rewriteThreadgroupVariables(u.tokens[i:])
	case t.text == "thread" && !*strict && (u.at(i+2) == "*" || u.at(i+1) == "const" && u.at(i+3) == "*"):
		// Left out, the space would be deduced as part of a template's T.
		t.text = "__generic"
	case t.text == "is_function_constant_defined" && u.at(i+3) == ")":
		t.text, u.tokens[i+2].text = "bool", "standin_defined_"+u.at(i+2)
	case oneOf(previous, ".", "->") && swizzlePattern.MatchString(t.text):
		u.swizzles[t.text] = true
	case t.text == "*" && previous == "(" && u.at(i+2) == ")" && u.at(i+3) == "(":
		// OpenCL would put the function in an address space. As a parameter, its plain type means the same.
		t.text = " "
	case previous == "typedef" && u.bfloats[t.text]:
		u.bfloats[u.at(i+1)] = true
	case t.text == "static_cast" && u.bfloats[u.at(i+2)] && u.at(i+3) == ">":
		u.tokens[i : i+4].blank()
		t.text = "standin_to_bfloat"
	case bfloatLiteral.MatchString(t.text):
		t.text = bfloatLiteral.ReplaceAllString(t.text, "bfloat($1)")
	}
}

// rewriteThreadgroupVariables makes each a reference to static memory. OpenCL allows them only in its own kind of
// kernel, which cannot be a template.
func rewriteThreadgroupVariables(statement tokens) {
	end := statement.find(";", "*", "&", "(", "=", "{")
	if last := statement.find(";"); statement.at(end) == "=" && last > end {
		// Metal takes an initializer, but a kernel cannot count on it without a barrier.
		statement[end : last+1].blank()
		statement[end].text, statement[last].text = ";", ";"
	}
	if statement.at(end) != ";" {
		return
	}
	var references strings.Builder
	for _, declarator := range statement[:end+1].split() {
		name := &declarator[declarator.declared()].text
		fmt.Fprintf(&references, " static __global char %[1]s%[2]s[sizeof(%[2]s_type_) + %[3]d] __attribute__((aligned(64)));"+
			" %[2]s_type_ &%[2]s = *(%[2]s_type_ *)(ulong)%[1]s%[2]s;", threadgroupPrefix, *name, threadgroupGap)
		*name += "_type_"
	}
	statement[0].text = "typedef threadgroup"
	statement[end].text += references.String()
}

func (u *unit) readDeclarations(rest tokens, namespace string) {
	for {
		open := rest.find(";", "{")
		if open < 0 {
			return
		}
		end := rest.closing(open)
		head := rest[:open+1]
		rest = rest[end+1:]
		_, marked := head.attribute("kernel")
		index, isConstant := head.attribute("function_constant")
		switch {
		case head.at(0) == "namespace" && head.at(open) == "{":
			u.readDeclarations(head[open+1:max(open+1, end)], strings.TrimPrefix(namespace+head[1:open].code()+"::", "::"))
		case head.at(0) == "template" && head.at(1) != "<":
			u.readInstance(head)
		case marked || head.find("kernel") >= 0:
			u.readKernel(head, namespace)
		case isConstant:
			name := head.at(open - 1)
			u.constants, u.dependent[name] = append(u.constants, functionConstant{name, namespace, index}), true
			head[0].text = "extern " + head[0].text
			head[open].text = fmt.Sprintf(` __asm__("%s%s"); extern constant bool standin_defined_%[2]s __asm__("%s%[2]s");`, constantPrefix, name, definedPrefix)
		case head.at(open) == ";":
			u.deferInitializer(head)
		}
	}
}

// deferInitializer has a constant that depends on function constants worked out wherever it is read.
func (u *unit) deferInitializer(declaration tokens) {
	equals := declaration.find("=")
	depends := func(t token) bool { return u.dependent[strings.TrimPrefix(t.text, "standin_defined_")] }
	if equals < 2 || declaration.find("constant") < 0 || !slices.ContainsFunc(declaration[equals:], depends) {
		return
	}
	name := declaration.at(equals - 1)
	valueType := slices.DeleteFunc(slices.Clone(declaration[:equals-1]), func(t token) bool { return oneOf(t.text, "static", "constant", "const", "constexpr") })
	declaration[:equals].blank()
	declaration[equals].text = fmt.Sprintf("static constant struct { operator %s() const { return", valueType.code())
	declaration[len(declaration)-1].text = fmt.Sprintf("; } } %s = {};", name)
	u.dependent[name] = true
}

// swizzleMacro declares, as members of every vector, the swizzles that the source seems to use.
func (u *unit) swizzleMacro() string {
	macro := "-DSTANDIN_SWIZZLES="
	for _, name := range slices.Sorted(maps.Keys(u.swizzles)) {
		macro += fmt.Sprintf("STANDIN_SWIZZLE(%s, Vec%d", name, len(name))
		for _, letter := range name {
			macro += fmt.Sprint(", ", strings.IndexRune("xyzwrgba", letter)%4)
		}
		macro += ") "
	}
	return macro
}
