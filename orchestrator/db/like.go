package db

import "strings"

var globToLike = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`, `*`, `%`, `?`, `_`)

// LikePatterns spells globs for LIKE. It is nil, and so NULL, for none.
func LikePatterns(globs []string) (patterns []string) {
	for _, glob := range globs {
		patterns = append(patterns, globToLike.Replace(glob))
	}
	return patterns
}
