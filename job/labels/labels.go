// Package labels validates machines' names and labels, and parses the selectors, such as "os=darwin,chip!=m1", with which
// runs and suites choose machines.
package labels

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Labels that the farm gives a meaning to.
const (
	Name = "name"
	// Backend matches each of a machine's back ends.
	Backend = "backend"
	// Chip is the hardware class: the accelerator if there is one, else the CPU.
	Chip = "chip"
)

var wordPattern = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// isWord counts by itself, since a counted pattern takes every runner milliseconds to compile.
func isWord(text string) bool {
	return wordPattern.MatchString(text) && utf8.RuneCountInString(text) <= 63
}

const (
	wordRule      = "1 to 63 letters, digits, dots, dashes and underscores, starting with a letter or digit"
	maxValueBytes = 200
)

// CheckName refuses a machine name that a selector could not spell.
func CheckName(name string) error {
	if !isWord(name) {
		return fmt.Errorf("the machine name %q must be %s", name, wordRule)
	}
	return nil
}

// CheckKey refuses a label name that a selector could not spell.
func CheckKey(key string) error {
	if !isWord(key) {
		return fmt.Errorf("the label name %q must be %s", key, wordRule)
	}
	return nil
}

// Check refuses malformed labels.
func Check(labels map[string]string) error {
	for key, value := range labels {
		if err := CheckKey(key); err != nil {
			return err
		}
		if len(value) > maxValueBytes || strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("the value of label %s must have at most %d bytes and no control characters", key, maxValueBytes)
		}
	}
	return nil
}

// Selector is a set of requirements that must all hold. An empty one matches every machine.
type Selector []requirement

type requirement struct {
	key, value       string
	anyValue, negate bool
}

// ParseSelector reads requirements of the forms k=v, k!=v, k and !k, joined by commas.
func ParseSelector(text string) (Selector, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var selector Selector
	for term := range strings.SplitSeq(text, ",") {
		key, value, hasValue := strings.Cut(term, "=")
		r := requirement{value: strings.TrimSpace(strings.TrimPrefix(value, "=")), anyValue: !hasValue}
		key = strings.TrimSpace(key)
		if hasValue {
			key, r.negate = strings.CutSuffix(key, "!")
		} else {
			key, r.negate = strings.CutPrefix(key, "!")
		}
		r.key = strings.TrimSpace(key)
		if err := Check(map[string]string{r.key: r.value}); err != nil {
			return nil, fmt.Errorf("selector %q: %w; the forms are k=v, k!=v, k and !k", term, err)
		}
		selector = append(selector, r)
	}
	return selector, nil
}

// Matches reports whether a machine with these labels and back ends is selected.
func (s Selector) Matches(labels map[string]string, backends []string) bool {
	for _, r := range s {
		value, holds := labels[r.key]
		switch {
		case r.key == Backend:
			holds = r.anyValue || slices.Contains(backends, r.value)
		case !r.anyValue:
			holds = holds && value == r.value
		}
		if holds == r.negate {
			return false
		}
	}
	return true
}
