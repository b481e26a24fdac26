package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// In the IR, a pointer to anything but the thread's own memory has a numbered address space. A generic one may point anywhere.
const generic = "ptr addrspace(4)"

var (
	loadPattern  = regexp.MustCompile(`^  %\S+ = load (?:volatile )?(.+?), (ptr addrspace\(\d\)) (.+), align (\d+)`)
	storePattern = regexp.MustCompile(`^  store (?:volatile )?(<[^>]+>|\w+) .+?, (ptr addrspace\(\d\)) (.+), align (\d+)`)
	copyPattern  = regexp.MustCompile(`^  (?:tail )?call void @llvm\.mem(?:cpy|move|set)[\w.]*\((.+), (i64 \S+), i1 \w+\)`)
	// Of a copy's operands, a global is left out: it is no buffer, and cannot be overrun.
	operandPattern = regexp.MustCompile(`(^|, )(ptr addrspace\(\d\))[a-z ]*?(?: align (\d+))?(?: deref\S+)? (%[\w.]+)`)
	castPattern    = regexp.MustCompile(`^  (%\S+) = addrspacecast ptr addrspace\(\d\) `)

	externalPattern  = regexp.MustCompile(`(?m)^define (?:dso_local )?((?:noundef |void |<|i\d|float |half |bfloat |ptr |\{|%|\[|signext |zeroext )[^@\n]*@_Z)`)
	alignmentPattern = regexp.MustCompile(` align \d+`)
	referencePattern = regexp.MustCompile(` dereferenceable\(\d+\)`)
	variablePattern  = regexp.MustCompile(`(?m)^(@\S*?(\d+)` + threadgroupPrefix + `(\S+)) = .*(addrspace\(\d\)) global \[(\d+) x i8\]`)
	constantPattern  = regexp.MustCompile(`(?m)^(@standin\.(?:constant|defined)\.\w+) = external .*(addrspace\(\d\)) .*$`)
)

// beforeOptimizing checks the accesses whose address space is known, before any can be merged or dropped.
func beforeOptimizing(ir string) string {
	// Whatever the kernel does not call can go, and no load may be made ahead of its condition.
	ir = referencePattern.ReplaceAllString(externalPattern.ReplaceAllString(ir, "define internal $1"), "")
	return checkAccesses(ir, false) + "declare void @standin_read(ptr, i64, i64)\ndeclare void @standin_write(ptr, i64, i64)\n" +
		"@llvm.used = appending global [2 x ptr] [ptr @standin_read, ptr @standin_write], section \"llvm.metadata\"\n"
}

// afterOptimizing checks the generic accesses that are left, now that most have become registers. It also gives the
// function constants that the kernel uses their memory, and lists its threadgroup variables.
func afterOptimizing(ir string) string {
	var additions, manifest strings.Builder
	for i, m := range variablePattern.FindAllStringSubmatch(ir, -1) {
		length, _ := strconv.Atoi(m[2])
		size, _ := strconv.Atoi(m[5])
		fmt.Fprintf(&manifest, "%s %d ", m[3][:min(len(m[3]), max(1, length-len(threadgroupPrefix)))], size-threadgroupGap)
		fmt.Fprintf(&additions, "@variable.%d = constant ptr %s %s\n", i, m[4], m[1])
	}
	fmt.Fprintf(&additions, "@variables = constant [%d x i8] c\"%s\\00\"\n", manifest.Len()+1, manifest.String())
	ir = constantPattern.ReplaceAllString(ir, "$1 = $2 global [32 x i8] zeroinitializer, align 32")
	// An Apple GPU takes a vector that is not aligned to its size, and ggml counts on that. A CPU's aligned moves would not.
	lines := strings.SplitAfter(checkAccesses(ir, true), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "  ") && !strings.Contains(line, " = alloca ") {
			lines[i] = alignmentPattern.ReplaceAllString(line, " align 1")
		}
	}
	return strings.Join(lines, "") + additions.String()
}

func sizeOf(typeName string) string {
	return fmt.Sprintf("i64 ptrtoint (ptr getelementptr (%s, ptr null, i32 1) to i64)", typeName)
}

func checkAccesses(ir string, ofGeneric bool) string {
	var out strings.Builder
	checks := 0
	// known holds the function's generic pointers that were made from one of a named space.
	known := map[string]bool{}
	check := func(function, pointerType, pointer, size, alignment string) {
		if (pointerType == generic) != ofGeneric && !known[pointer] || strings.HasPrefix(pointer, "@") {
			return
		}
		checks++
		name := fmt.Sprintf("%%checked.%t.%d", ofGeneric, checks)
		fmt.Fprintf(&out, "  %s = addrspacecast %s %s to ptr\n", name, pointerType, pointer)
		fmt.Fprintf(&out, "  call void @%s(ptr %s, %s, i64 %s)\n", function, name, size, cmp.Or(alignment, "1"))
	}
	for line := range strings.Lines(ir) {
		if strings.HasPrefix(line, "define ") {
			clear(known)
		} else if m := castPattern.FindStringSubmatch(line); m != nil {
			known[m[1]] = !ofGeneric && !strings.Contains(m[0], generic)
		} else if m := loadPattern.FindStringSubmatch(line); m != nil {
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
	return out.String()
}
