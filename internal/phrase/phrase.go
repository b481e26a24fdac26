// Package phrase words the parts that messages have in common.
package phrase

import (
	"fmt"
	"strings"
)

// List joins names with commas, and only counts those past the first most.
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
