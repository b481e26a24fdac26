package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type kernel struct {
	// function names it within its namespace, with the template's arguments.
	function, namespace string
	parameters          []parameter
	// maxThreads is an expression, or empty.
	maxThreads string
}

type parameter struct {
	name string
	// attribute is "buffer", "threadgroup" or the name of a built-in value.
	attribute string
	// index and used are expressions. An index of -1 asks for the first that is free.
	index, used string
}

// readKernel takes a declaration up to its body.
func (u *unit) readKernel(head tokens, namespace string) {
	start := head.find("kernel")
	if start >= 0 {
		// Inline, it is compiled only when it is asked for.
		head[start].text = "inline"
	} else {
		start = slices.IndexFunc(head, func(t token) bool { _, marked := t.attributes["kernel"]; return marked })
	}
	open := start + head[start:].find("(")
	if open <= start {
		return
	}
	k := kernel{function: head.at(open - 1), namespace: namespace}
	for _, declarator := range head[open+1 : head.closing(open)+1].split() {
		if len(declarator) > 1 {
			k.parameters = append(k.parameters, readParameter(declarator))
		}
	}
	if head.at(0) == "template" {
		u.templates[k.function] = k
	} else {
		k.maxThreads, _ = head.attribute("max_total_threads_per_threadgroup")
		u.kernels[cmp.Or(hostName(head), namespace+k.function)] = k
	}
}

func readParameter(declarator tokens) parameter {
	p := parameter{name: declarator.at(declarator.declared()), attribute: "buffer", index: "-1", used: "true"}
	if declarator.find("threadgroup") >= 0 {
		p.attribute = "threadgroup"
	}
	for _, t := range declarator {
		for _, name := range slices.Sorted(maps.Keys(t.attributes)) {
			switch name {
			case "function_constant":
				p.used = t.attributes[name]
			case "maybe_unused":
			default:
				p.attribute, p.index = name, cmp.Or(t.attributes[name], "-1")
			}
		}
	}
	return p
}

// readInstance notes an explicit instance of a kernel template, and takes it out: a library may have hundreds.
func (u *unit) readInstance(declaration tokens) {
	for i := 0; i < len(declaration); i = declaration.closing(i) + 1 {
		k, isKernel := u.templates[declaration.at(i)]
		if !isKernel || declaration.at(i+1) != "<" {
			continue
		}
		// The parameters may be written again after the template's arguments.
		end := i
		for j := i; j < len(declaration); j = declaration.closing(j) + 1 {
			if declaration.at(j) == ">" {
				end = j
			}
		}
		k.function = declaration[i : end+1].code()
		if name := hostName(declaration); name != "" {
			u.kernels[name] = k
		}
		declaration.blank()
		return
	}
}

// hostName joins the string literals of the attribute.
func hostName(declaration tokens) string {
	literals, _ := declaration.attribute("host_name")
	return strings.NewReplacer(`"`, "", " ", "").Replace(literals)
}

// entryPoints are the functions by which the scheduler learns of k and runs it.
func (u *unit) entryPoints(k kernel) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n#line 1 \"the parameters of %s\"\n", k.function)
	if k.namespace != "" {
		fmt.Fprintf(&text, "namespace %s {\n", strings.TrimSuffix(k.namespace, "::"))
	}
	fmt.Fprintf(&text, "extern \"C\" void standin_entry(const __private standin_argument *standin_arguments) { standin::call(&%s, standin_arguments); }\n", k.function)
	text.WriteString("extern \"C\" void standin_describe() {\n")
	for i, p := range k.parameters {
		fmt.Fprintf(&text, "standin::describe<%d, %t>(&%s, %q, %q, %s, %s);\n",
			i, oneOf(p.attribute, "buffer", "threadgroup"), k.function, p.name, p.attribute, p.index, p.used)
	}
	if k.maxThreads != "" {
		fmt.Fprintf(&text, "standin_max_threads(%s);\n", k.maxThreads)
	}
	for _, c := range u.constants {
		fmt.Fprintf(&text, "standin_constant(%q, %s, standin::data_type<standin::plain<decltype(%s)>>, sizeof %[3]s);\n", c.name, c.index, "::"+c.namespace+c.name)
	}
	text.WriteString("}\n")
	if k.namespace != "" {
		text.WriteString("}\n")
	}
	return text.String()
}
