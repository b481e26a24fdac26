package suite

import (
	"fmt"
	"maps"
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
		resolved := resolve(node)
		if resolved.Kind != yaml.MappingNode || depth > maxMergeDepth {
			return nil, errorAt(node, "%s must be a mapping of keys to values", what)
		}
		node = nil
		seen := map[string]bool{}
		for pair := range slices.Chunk(resolved.Content, 2) {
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

// reader takes the value of one key, and describes the values that it takes.
type reader struct {
	read       func(f field) error
	schema     schema
	isRequired bool
}

func newReader(s schema, read func(f field) error) reader { return reader{read: read, schema: s} }

// doc adds the line that an editor shows for the key.
func (r reader) doc(description string) reader {
	r.schema["description"] = description
	return r
}

// required has an editor ask for the key. The error for a file that lacks it is left to the caller, who can explain it.
func (r reader) required() reader {
	r.isRequired = true
	return r
}

// then adds a step that runs once the value has been read.
func (r reader) then(step func(f field) error) reader {
	return newReader(r.schema, func(f field) error {
		if err := r.read(f); err != nil {
			return err
		}
		return step(f)
	})
}

// keys are all that one kind of mapping may have. To add a key to the suite file, add its reader to one of these.
type keys map[string]reader

// and returns k with more keys.
func (k keys) and(more keys) keys {
	maps.Copy(k, more)
	return k
}

// read hands each field of a mapping to the reader for its key. what names the mapping in errors.
func (k keys) read(node *yaml.Node, what string) error {
	fields, err := fieldsOf(node, what)
	if err != nil {
		return err
	}
	for _, f := range fields {
		r, known := k[f.key.Value]
		if !known {
			return unknownKey(f.key, what, slices.Collect(maps.Keys(k)))
		}
		if err := r.read(f); err != nil {
			return err
		}
	}
	return nil
}

// mapping reads a value that has these keys.
func mapping(what string, k keys) reader {
	return newReader(k.schema(), func(f field) error { return k.read(f.value, what) })
}

// shortOrLong reads a mapping with long, and any other value with short.
func shortOrLong(short, long reader) reader {
	return newReader(anyOf(short.schema, long.schema), func(f field) error {
		if f.value.Kind == yaml.MappingNode {
			return long.read(f)
		}
		return short.read(f)
	})
}

func unknownKey(key *yaml.Node, what string, known []string) error {
	return errorAt(key, "unknown key %q in %s (known: %s)", key.Value, what, strings.Join(slices.Sorted(slices.Values(known)), ", "))
}

// scalar reads a single value; kind describes it, as in "a number".
func scalar(target any, kind string) reader {
	return newReader(scalarSchema(), func(f field) error {
		if f.value.Kind != yaml.ScalarNode || f.value.Tag == "!!null" || f.value.Decode(target) != nil {
			return errorAt(f.key, "%s must be %s", f.key.Value, kind)
		}
		return nil
	})
}

func boolean(target *bool) reader {
	return newReader(schema{"type": "boolean"}, scalar(target, "true or false").read)
}

// oneOf reads one of the allowed words.
func oneOf(target *string, allowed []string) reader {
	return newReader(schema{"enum": allowed}, func(f field) error {
		*target = f.value.Value
		if !slices.Contains(allowed, *target) {
			return errorAt(f.value, "%s must be one of %s, not %q", f.key.Value, strings.Join(allowed, ", "), *target)
		}
		return nil
	})
}

// text reads text that is not empty. A number is taken as it was written.
func text(target *string) reader {
	return newReader(scalarSchema().with("minLength", 1), func(f field) error {
		*target = f.value.Value
		if f.value.Kind != yaml.ScalarNode || f.value.Tag == "!!null" || *target == "" || strings.ContainsRune(*target, 0) {
			return errorAt(f.key, "%s must be text", f.key.Value)
		}
		return nil
	})
}

// someOf reads a list of the allowed words, or a single one.
func someOf(target *[]string, allowed []string) reader {
	return listOf(target, func(word *string) reader { return oneOf(word, allowed) })
}

// listOf reads a list that is not empty, or a single item.
func listOf[T any](target *[]T, readItem func(*T) reader) reader {
	item := readItem(new(T)).schema
	return newReader(anyOf(item, arrayOf(item).with("minItems", 1)), func(f field) error {
		items := itemsOf(f.value)
		if len(items) == 0 {
			return errorAt(f.key, "%s is empty", f.key.Value)
		}
		*target = make([]T, len(items))
		for i, item := range items {
			if err := readItem(&(*target)[i]).read(field{f.key, resolve(item)}); err != nil {
				return err
			}
		}
		return nil
	})
}

// itemsOf takes any value but a list for a list of one.
func itemsOf(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// later keeps a value of the given schema, to be read once the rest of its mapping is known.
func later(target **yaml.Node, s schema) reader {
	return newReader(s, func(f field) error {
		*target = f.value
		return nil
	})
}
