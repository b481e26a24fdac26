package suite

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// lineError is a mistake at a known place in a suite file.
type lineError struct {
	line int
	error
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return lineError{node.Line, fmt.Errorf(format, args...)}
}

// field is one key and value of a YAML mapping.
type field struct{ key, value *yaml.Node }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// maxMergeDepth stops a mapping that merges itself.
const maxMergeDepth = 16

// fieldsOf lists a mapping in order, with "<<" merged in. what names it in errors.
func fieldsOf(node *yaml.Node, what string) ([]field, error) {
	var fields []field
	overridden := map[string]bool{}
	for depth := 0; node != nil; depth++ {
		mapping := resolve(node)
		if mapping.Kind != yaml.MappingNode || depth > maxMergeDepth {
			return nil, errorAt(node, "%s must be a mapping of keys to values", what)
		}
		node = nil
		seen := map[string]bool{}
		for pair := range slices.Chunk(mapping.Content, 2) {
			key := resolve(pair[0])
			switch {
			case seen[key.Value]:
				return nil, errorAt(key, "%q is given twice in %s", key.Value, what)
			case key.Tag == "!!merge":
				node = pair[1]
			case !overridden[key.Value]:
				fields = append(fields, field{key, resolve(pair[1])})
			}
			seen[key.Value], overridden[key.Value] = true, true
		}
	}
	return fields, nil
}

// reader takes the value of one key.
type reader func(f field) error

// readMapping hands each field to the reader for its key.
func readMapping(node *yaml.Node, what string, readers map[string]reader) error {
	fields, err := fieldsOf(node, what)
	if err != nil {
		return err
	}
	for _, f := range fields {
		read, ok := readers[f.key.Value]
		if !ok {
			known := make([]string, 0, len(readers))
			for key := range readers {
				known = append(known, key)
			}
			return unknownKey(f.key, what, known)
		}
		if err := read(f); err != nil {
			return err
		}
	}
	return nil
}

func unknownKey(key *yaml.Node, what string, known []string) error {
	return errorAt(key, "unknown key %q in %s (known: %s)", key.Value, what, strings.Join(slices.Sorted(slices.Values(known)), ", "))
}

// scalar reads a single value; kind describes it, as in "a number".
func scalar(target any, kind string) reader {
	return func(f field) error {
		if f.value.Kind != yaml.ScalarNode || f.value.Tag == "!!null" || f.value.Decode(target) != nil {
			return errorAt(f.key, "%s must be %s", f.key.Value, kind)
		}
		return nil
	}
}

// oneOf reads one of the allowed words.
func oneOf(target *string, allowed []string) reader {
	return func(f field) error {
		if *target = f.value.Value; !slices.Contains(allowed, *target) {
			return errorAt(f.value, "%s must be one of %s, not %q", f.key.Value, strings.Join(allowed, ", "), *target)
		}
		return nil
	}
}

// text reads text that is not empty. A number is taken as it was written.
func text(target *string) reader {
	return func(f field) error {
		*target = f.value.Value
		if f.value.Kind != yaml.ScalarNode || f.value.Tag == "!!null" || *target == "" || strings.ContainsRune(*target, 0) {
			return errorAt(f.key, "%s must be text", f.key.Value)
		}
		return nil
	}
}

// someOf reads a list of the allowed words, or a single one.
func someOf(target *[]string, allowed []string) reader {
	return listOf(target, func(word *string) reader { return oneOf(word, allowed) })
}

// listOf reads a list, or a single item.
func listOf[T any](target *[]T, readItem func(*T) reader) reader {
	return func(f field) error {
		items := []*yaml.Node{f.value}
		if f.value.Kind == yaml.SequenceNode {
			items = f.value.Content
		}
		if len(items) == 0 {
			return errorAt(f.key, "%s is empty", f.key.Value)
		}
		*target = make([]T, len(items))
		for i, item := range items {
			if err := readItem(&(*target)[i])(field{f.key, resolve(item)}); err != nil {
				return err
			}
		}
		return nil
	}
}

// later keeps a value to be read once the rest of its mapping is known.
func later(target **yaml.Node) reader {
	return func(f field) error {
		*target = f.value
		return nil
	}
}
