package suite

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/job/labels"
)

// MaxMinEffects bounds a list of rules, which is searched for every result.
const MaxMinEffects = 200

// MinEffect is a rule for the smallest change in time that a comparison counts.
type MinEffect struct {
	Percent float64 `json:"percent"`
	Case    string  `json:"case,omitempty" maxLength:"400" doc:"Glob on the result's name. The default is all."`
	Select  string  `json:"select,omitempty" maxLength:"2000" doc:"Label selector of the machines. The default is all."`
}

// ParseMinEffect reads "5%", which "case=GLOB" and a selector's terms may follow, all joined by commas.
func ParseMinEffect(text string) (rule MinEffect, err error) {
	terms := strings.Split(text, ",")
	if rule.Percent, err = parsePercent(terms[0]); err != nil {
		return rule, err
	}
	var selector []string
	for _, term := range terms[1:] {
		if glob, ok := strings.CutPrefix(strings.TrimSpace(term), "case="); ok {
			rule.Case = glob
		} else {
			selector = append(selector, term)
		}
	}
	rule.Select = strings.Join(selector, ",")
	return rule, rule.Check()
}

// parsePercent insists on the sign, since 0.05 could mean either 5% or 0.05%.
func parsePercent(text string) (float64, error) {
	number, signed := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !signed {
		return 0, fmt.Errorf("a minimum effect is a percentage such as 5%%, not %q", text)
	}
	return percent, nil
}

// Check refuses a rule that cannot be applied.
func (m MinEffect) Check() error {
	if inRange := m.Percent >= 0.01 && m.Percent <= 1000; !inRange {
		return errors.New("a minimum effect must be from 0.01% to 1000%")
	}
	_, err := labels.ParseSelector(m.Select)
	return err
}

// Applies reports whether a checked rule covers a result on a machine with these labels.
func (m MinEffect) Applies(name, backendName string, machineLabels map[string]string) bool {
	selector, _ := labels.ParseSelector(m.Select)
	return selector.Matches(machineLabels, []string{backendName}) && (m.Case == "" || globMatcher(m.Case)(name))
}

// minEffects reads one percentage, or a list of rules.
func minEffects(target *[]MinEffect) reader {
	rule := anyOf(textMatching(`% *$`), minEffectKeys(new(MinEffect), new(string)).schema())
	return newReader(anyOf(rule, arrayOf(rule).with("maxItems", MaxMinEffects)), func(f field) error {
		items := itemsOf(f.value)
		if len(items) > MaxMinEffects {
			return errorAt(f.key, "min_effect has more than the limit of %d rules", MaxMinEffects)
		}
		for _, item := range items {
			rule, err := readMinEffect(resolve(item))
			if err != nil {
				return err
			}
			*target = append(*target, rule)
		}
		return nil
	})
}

func minEffectKeys(rule *MinEffect, effect *string) keys {
	return keys{
		"effect": text(effect).required().doc("A percentage, such as 5%."),
		"case":   name(&rule.Case).doc("Glob on the result's name. The default is all."),
		"select": text(&rule.Select).doc("Label selector of the machines. The default is all."),
	}
}

func readMinEffect(node *yaml.Node) (rule MinEffect, err error) {
	effect := node.Value
	if node.Kind != yaml.ScalarNode {
		if err := minEffectKeys(&rule, &effect).read(node, "a rule of min_effect"); err != nil {
			return rule, err
		}
	}
	if rule.Percent, err = parsePercent(effect); err == nil {
		err = rule.Check()
	}
	if err != nil {
		return rule, errorAt(node, "%w", err)
	}
	return rule, nil
}
