package suite

import (
	"encoding/json"
	"maps"
	"slices"
)

// schema is a JSON Schema. Each reader carries that of the values which it takes, so the file's schema follows its readers.
type schema map[string]any

// Schema returns the JSON Schema of a suite file, for editors. Parse checks more than it can say.
func Schema() string {
	root := new(document).keys().schema()
	root["$schema"], root["title"] = "https://json-schema.org/draft/2020-12/schema", "kernelfarm suite file"
	text, _ := json.MarshalIndent(root, "", "  ") // It holds only texts, numbers, lists and maps.
	return string(text) + "\n"
}

func (k keys) schema() schema {
	properties, required := map[string]schema{}, []string{}
	for _, key := range slices.Sorted(maps.Keys(k)) {
		properties[key] = k[key].schema
		if k[key].isRequired {
			required = append(required, key)
		}
	}
	return schema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }

// scalarSchema takes numbers and booleans too, since text reads them as they were written.
func scalarSchema() schema { return schema{"type": []string{"string", "number", "boolean"}} }

func textMatching(pattern string) schema { return schema{"type": "string", "pattern": pattern} }

func arrayOf(item schema) schema { return schema{"type": "array", "items": item} }

// mapOf is a mapping whose keys the user chooses.
func mapOf(value schema) schema { return schema{"type": "object", "additionalProperties": value} }

// variablesOf is mapOf for the keys that the function variables takes.
func variablesOf(value schema) schema {
	return mapOf(value).with("propertyNames", schema{"pattern": variableName.String()})
}

func (s schema) with(keyword string, value any) schema {
	s[keyword] = value
	return s
}
