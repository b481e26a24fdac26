package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// In the IR, a pointer to anything but the thread's own memory has a numbered address space.
var (
	loadPattern  = regexp.MustCompile(`^  %\S+ = load (?:volatile )?(.+?), (ptr addrspace\(\d\)) (.+), align (\d+)`)
	storePattern = regexp.MustCompile(`^  store (?:volatile )?(<[^>]+>|\w+) .+?, (ptr addrspace\(\d\)) (.+), align (\d+)`)
	copyPattern  = regexp.MustCompile(`^  call void @llvm\.mem(?:cpy|move|set)[\w.]*\((.+), (i64 \S+), i1 \w+\)`)
	// Of a copy's operands, a literal's global is left out: it is no buffer, and cannot be overrun.
	operandPattern  = regexp.MustCompile(`(^|, )(ptr addrspace\(\d\))(?: align (\d+))? (%\w+|@_ZZ\w+)`)
	variablePattern = regexp.MustCompile(`(?m)^@(\w+) = internal addrspace\(3\) global (.+) undef,`)
	loopHintPattern = regexp.MustCompile(`, !llvm\.loop !\d+`)
	sizePattern     = regexp.MustCompile(`dereferenceable\((\d+)\)`)
)

// makeRunnable adds the checks, an entry point for each kernel, and a manifest that describes them.
func makeRunnable(ir string, kernels []kernel) (string, error) {
	if err := checkRecursion(ir); err != nil {
		return "", err
	}
	// Unrolling would cost more in compiling than it saves in running.
	ir = strings.ReplaceAll(loopHintPattern.ReplaceAllString(ir, ""), " spir_kernel ", " ")

	var additions, manifest strings.Builder
	for _, k := range kernels {
		if err := k.writeEntry(ir, &additions, &manifest); err != nil {
			return "", err
		}
		for _, variable := range variablePattern.FindAllStringSubmatch(ir, -1) {
			symbol, typeName := variable[1], variable[2]
			if name, ok := strings.CutPrefix(symbol, fmt.Sprintf("_ZZ%d%sE", len(k.name), k.name)); ok {
				fmt.Fprintf(&manifest, "threadgroup %s %s ", strings.TrimLeft(name, "0123456789"), symbol)
				fmt.Fprintf(&additions, "@size.%s = constant %s\n", symbol, sizeOf(typeName))
			}
		}
	}
	// Threadgroup variables are exported, with a gap after each so that an overrun does not land in the next.
	ir = variablePattern.ReplaceAllString(ir, `@$1 = addrspace(3) global { $2, [4096 x i8] } zeroinitializer,`)
	fmt.Fprintf(&additions, "@manifest = constant [%d x i8] c\"%s\\00\"\n", manifest.Len()+1, manifest.String())
	return checkAccesses(ir) + additions.String(), nil
}

func sizeOf(typeName string) string {
	return fmt.Sprintf("i64 ptrtoint (ptr getelementptr (%s, ptr null, i32 1) to i64)", typeName)
}

func checkAccesses(ir string) string {
	var out strings.Builder
	checks := 0
	check := func(function, pointerType, pointer, size, alignment string) {
		checks++
		fmt.Fprintf(&out, "  %%checked%d = addrspacecast %s %s to ptr\n", checks, pointerType, pointer)
		fmt.Fprintf(&out, "  call void @%s(ptr %%checked%d, %s, i64 %s)\n", function, checks, size, cmp.Or(alignment, "1"))
	}
	for line := range strings.Lines(ir) {
		if m := loadPattern.FindStringSubmatch(line); m != nil && !isProgramConstant(m[2], m[3]) {
			check("standin_read", m[2], m[3], sizeOf(m[1]), m[4])
		} else if m := storePattern.FindStringSubmatch(line); m != nil {
			check("standin_write", m[2], m[3], sizeOf(m[1]), m[4])
		} else if m := copyPattern.FindStringSubmatch(line); m != nil {
			for _, operand := range operandPattern.FindAllStringSubmatch(m[1], -1) {
				function := "standin_read"
				if isDestination := operand[1] == ""; isDestination {
					function = "standin_write"
				}
				check(function, operand[2], operand[4], m[2], operand[3])
			}
		}
		out.WriteString(line)
	}
	return out.String() + "declare void @standin_read(ptr, i64, i64)\ndeclare void @standin_write(ptr, i64, i64)\n"
}

func isProgramConstant(pointerType, pointer string) bool {
	return pointerType == "ptr addrspace(2)" && strings.HasPrefix(pointer, "@")
}

// writeEntry defines a function that calls the kernel with an array of words, and lists the parameters.
func (k kernel) writeEntry(ir string, definitions, manifest *strings.Builder) error {
	signature := regexp.MustCompile(`(?m)^define void @` + k.name + `\((.*?)\) #`)
	declared := strings.Split(firstGroup(signature, ir), ", ")
	if len(declared) != len(k.parameters) {
		return fmt.Errorf("cannot match the parameters of %s to those in its IR", k.name)
	}
	fmt.Fprintf(manifest, "kernel %s ", k.name)
	fmt.Fprintf(definitions, "define void @entry.%s(ptr %%words) {\n", k.name)
	arguments := make([]string, len(declared))
	for i, p := range k.parameters {
		typeName, _, _ := strings.Cut(declared[i], " noundef")
		fmt.Fprintf(definitions, "  %%word%d = getelementptr i64, ptr %%words, i64 %[1]d\n  %%value%[1]d = load %s, ptr %%word%[1]d\n", i, typeName)
		arguments[i] = fmt.Sprintf("%s %%value%d", typeName, i)

		fmt.Fprintf(manifest, "%s %s ", p.attribute, p.name)
		if p.attribute == "buffer" {
			fmt.Fprintf(manifest, "%d %t %s ", p.index, p.writable, cmp.Or(firstGroup(sizePattern, declared[i]), "0"))
		}
	}
	fmt.Fprintf(definitions, "  call void @%s(%s)\n  ret void\n}\n", k.name, strings.Join(arguments, ", "))
	return nil
}
