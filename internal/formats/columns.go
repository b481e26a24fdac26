package formats

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
)

// role is what a CSV column, or a pattern's group, holds.
type role int

const (
	roleUnknown role = iota
	roleName
	// roleQualifier is a part of the name, such as the variant.
	roleQualifier
	// roleParameter goes into the name as key=value.
	roleParameter
	roleValue
	roleRate
	roleMetric
	roleUnit
	roleBetter
	roleStatus
	roleReason
	roleCommit
	roleBranch
	roleMachine
	roleDate
)

// roleKeys are in order of preference, for a table with two columns of one role.
var roleKeys = map[role][]string{
	roleName:      {"name", "benchmark", "benchmark_name", "bench", "test", "test_name", "case", "kernel", "command"},
	roleQualifier: {"variant", "dtype", "backend"},
	roleValue:     {"", "value", "median", "real_time", "duration", "elapsed", "latency", "runtime", "mean", "result", "time"},
	roleUnit:      {"unit", "units", "time_unit"},
	roleBetter:    {"better", "direction"},
	roleStatus:    {"status"},
	roleReason:    {"reason", "error_message"},
	roleCommit:    {"commit", "commit_sha", "commit_id", "commit_hash", "sha", "git_sha", "git_commit", "revision"},
	roleBranch:    {"branch"},
	roleMachine:   {"machine", "host", "hostname", "host_name"},
	roleDate:      {"unix_ms", "unix", "unix_time", "measured_at", "timestamp", "datetime", "date"},
}

type column struct {
	// label is the header without its unit, and key its plain spelling.
	label, key string
	unit       string
	role       role
	// numeric and worded say whether a survey saw cells with digits and without.
	numeric, worded bool
}

// columnKey makes "Commit SHA", "commit-sha" and "commitSha" all commit_sha.
func columnKey(header string) string {
	var key strings.Builder
	var previous rune
	for _, r := range strings.TrimSpace(strings.TrimPrefix(header, "#")) {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			key.WriteByte('_')
		}
		if previous = r; unicode.IsSpace(r) || r == '-' {
			r = '_'
		}
		key.WriteRune(unicode.ToLower(r))
	}
	return key.String()
}

// cutUnit divides "copy (ms)" or "copy [GB/s]". Brackets around anything but a known unit belong to the name.
func cutUnit(header string) (label, unit string) {
	narrow := width.Fold.String(header)
	open := strings.LastIndexAny(narrow, "([")
	if open < 0 || !strings.ContainsAny(narrow[len(narrow)-1:], ")]") {
		return header, ""
	}
	if unit = narrow[open+1 : len(narrow)-1]; notation.ParseUnit(unit).Kind == notation.Other {
		return header, ""
	}
	return strings.TrimSpace(narrow[:open]), unit
}

func newColumn(header string) column {
	var c column
	c.label, c.unit = cutUnit(header)
	c.key = columnKey(c.label)
	if c.role = roleOf(c.key); c.role != roleUnknown && header != "" {
		return c
	}
	c.role = roleUnknown
	// The unit may be the last word, as in time_ms, or the only one.
	stem, last := "", c.key
	if at := strings.LastIndexByte(c.key, '_'); at >= 0 {
		stem, last = c.key[:at], c.key[at+1:]
	}
	switch kind := notation.ParseUnit(c.label).Kind; {
	case strings.EqualFold(c.label, "gbps"):
		c.role, c.unit = roleRate, "GB/s"
	case kind == notation.FLOPRate && !strings.EqualFold(c.label, "flops"), kind == notation.ByteRate:
		c.role, c.unit = roleRate, c.label
	case strings.HasPrefix(c.key, "metric_"):
		c.role, c.label = roleMetric, strings.TrimPrefix(c.key, "metric_")
	case last != "min" && last != "h" && notation.ParseUnit(last).Kind == notation.Time && roleOf(stem) == roleValue:
		c.role, c.key, c.unit = roleValue, stem, last
	case c.unit != "":
		c.role = roleMetric
	}
	return c
}

func roleOf(key string) role {
	for r, keys := range roleKeys {
		if slices.Contains(keys, key) {
			return r
		}
	}
	return roleUnknown
}
