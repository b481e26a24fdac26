package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
)

// slackLineRunes keeps a message of five alerts far below Slack's limit, however long the names.
const slackLineRunes = 500

// slackEscaper disarms Slack's links and mentions, and the one character that could end a code block.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "ˋ")

// SlackAlerts is a message in Slack's markup on the first few of a number of alerts. Users' text appears only in code
// blocks.
func SlackAlerts(alerts []api.Alert, total int) string {
	var text strings.Builder
	if total == 1 {
		text.WriteString("kernelfarm has a new alert")
	} else {
		fmt.Fprintf(&text, "kernelfarm has %d new alerts", total)
	}
	for _, a := range alerts {
		lines := []string{alertHeading(a), causeLine(a)}
		for _, s := range a.Steps {
			what := slices.DeleteFunc([]string{fmt.Sprint(s.ID), s.Settings, stepFigure(s)}, func(word string) bool { return word == "" })
			lines = append(lines, fmt.Sprintf("%8s  %s to %s  %s: %s",
				stepChange(s), amount(&s.BeforeValue, s.Unit), amount(&s.AfterValue, s.Unit), s.Machine, strings.Join(what, " ")))
		}
		lines = append(lines, fmt.Sprint("kfarm changes show ", a.ID))
		// A command is shown whole or not at all, since a shortened one would do something else.
		if a.Bisect != "" && len(a.Bisect) <= slackLineRunes && a.Bisect == Printable(a.Bisect) && !strings.Contains(a.Bisect, "`") {
			lines = append(lines, a.Bisect)
		}
		text.WriteString("\n```\n")
		for _, line := range lines {
			text.WriteString(slackEscaper.Replace(fmt.Sprintf("%.*s", slackLineRunes, Printable(line))) + "\n")
		}
		text.WriteString("```")
	}
	if total > len(alerts) {
		fmt.Fprintf(&text, "\n`kfarm changes` lists the other %d.", total-len(alerts))
	}
	return text.String()
}
