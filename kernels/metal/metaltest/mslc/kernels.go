package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const lastBufferIndex = 30

type kernel struct {
	name       string
	parameters []parameter
}

type parameter struct {
	name string
	// attribute is "buffer" or the name of a built-in.
	attribute string
	index     int
	writable  bool
}

var (
	annotationPattern = regexp.MustCompile(`"(.*)"$`)
	bufferType        = regexp.MustCompile(`(__global|__constant) .*[*&]`)
)

func findKernels(declarations []*node) ([]kernel, error) {
	var kernels []kernel
	for _, declaration := range declarations {
		if declaration.child("OpenCLKernelAttr") == nil {
			continue
		}
		k := kernel{name: declaration.name()}
		for _, child := range declaration.children {
			if child.kind != "ParmVarDecl" {
				continue
			}
			if err := k.addParameter(child); err != nil {
				return nil, fmt.Errorf("error: parameter %s of %s %w", child.name(), k.name, err)
			}
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
}

func (k *kernel) addParameter(declaration *node) error {
	annotation, typeName := declaration.child("AnnotateAttr"), declaration.typeName()
	if annotation == nil {
		return fmt.Errorf("has the type %s and no attribute", typeName)
	}
	attribute, index, _ := strings.Cut(firstGroup(annotationPattern, annotation.text), " ")
	p := parameter{name: declaration.name(), attribute: attribute}
	if attribute == "buffer" {
		var err error
		if p.index, err = strconv.Atoi(index); err != nil || p.index < 0 || p.index > lastBufferIndex {
			return fmt.Errorf("has the buffer index %s, which is not a number from 0 to %d", index, lastBufferIndex)
		}
		if !bufferType.MatchString(typeName) {
			return fmt.Errorf("is a buffer, but %s is not in the device or constant address space", typeName)
		}
		p.writable = strings.HasPrefix(typeName, "__global ")
	} else if strings.TrimPrefix(strings.TrimPrefix(typeName, "const "), "__private ") != "uint" {
		return fmt.Errorf("is a built-in, which the stand-in gives only as uint, not %s", typeName)
	}
	if i := slices.IndexFunc(k.parameters, func(other parameter) bool {
		return other.attribute == p.attribute && other.index == p.index
	}); i >= 0 {
		return fmt.Errorf("has the same attribute as %s", k.parameters[i].name)
	}
	k.parameters = append(k.parameters, p)
	return nil
}
