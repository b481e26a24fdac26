package job

import (
	"encoding/json"
	"os"
)

// Pattern reads a result from each printed line that it matches.
type Pattern struct {
	// Match is a regular expression with named groups.
	Match string `json:"match"`
	// Name, Variant and DType may use those groups, the section's and the matrix, as $GROUP.
	Name    string `json:"name,omitempty"`
	Variant string `json:"variant,omitempty"`
	DType   string `json:"dtype,omitempty"`
	// Unit and Better replace the command's.
	Unit   string `json:"unit,omitempty"`
	Better string `json:"better,omitempty"`
	// Status is that of every line that it matches.
	Status string `json:"status,omitempty"`
	// Repeats says that lines of one name are samples of one result.
	Repeats bool `json:"repeats,omitempty"`
	// Optional says that nothing is missing if it matches no line.
	Optional bool `json:"optional,omitempty"`
}

// Patterns are in JSON as they are in a suite file: a list, or the text of a single expression.
type Patterns []Pattern

// MarshalJSON writes the shorter form.
func (p Patterns) MarshalJSON() ([]byte, error) {
	if len(p) == 1 && p[0] == (Pattern{Match: p[0].Match}) {
		return json.Marshal(p[0].Match)
	}
	return json.Marshal([]Pattern(p))
}

// UnmarshalJSON reads either form.
func (p *Patterns) UnmarshalJSON(encoded []byte) error {
	if encoded[0] != '"' {
		return json.Unmarshal(encoded, (*[]Pattern)(p))
	}
	*p = Patterns{{}}
	return json.Unmarshal(encoded, &(*p)[0].Match)
}

// VariablesIn lists the names that templates use as $NAME or ${NAME}.
func VariablesIn(templates ...string) (names []string) {
	for _, template := range templates {
		os.Expand(template, func(name string) string {
			names = append(names, name)
			return ""
		})
	}
	return names
}
