package service

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/internal/supervise"
)

// Command is how the service starts kfarm. Every user of the machine can read it.
type Command struct {
	Args []string
	// Env holds NAME=VALUE pairs.
	Env []string
}

// check refuses text that a unit or XML cannot hold.
func (c Command) check(program string) error {
	for _, text := range slices.Concat([]string{program}, c.Args, c.Env) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Noncharacter_Code_Point) }) {
			return fmt.Errorf("a service's settings must be UTF-8 without control characters, unlike %q", text)
		}
	}
	return nil
}

var (
	// The manager sets these itself, or they end with the login session.
	sessionVariable = regexp.MustCompile(`^(HOME|USER|LOGNAME|TMPDIR|LANG|LC_\w+)=`)
	// networkVariable is how the worker reaches the farm.
	networkVariable = regexp.MustCompile(`^((?i:https?_proxy|no_proxy)|SSL_CERT_FILE|SSL_CERT_DIR)=`)
)

// Environment picks from a shell's variables those that a service would lack: PATH, and those of SDKs,
// drivers and proxies. It names the ones that it withheld because they look like credentials.
func Environment(shell []string) (kept, withheld []string) {
	wanted := slices.DeleteFunc(supervise.AllowedEnvironment(shell), sessionVariable.MatchString)
	for _, variable := range shell {
		if networkVariable.MatchString(variable) {
			wanted = append(wanted, variable)
		}
	}
	slices.Sort(wanted)
	for _, variable := range wanted {
		name, value, _ := strings.Cut(variable, "=")
		if supervise.SecretName.MatchString(name) || strings.HasSuffix(strings.ToLower(name), "_proxy") && strings.Contains(value, "@") {
			withheld = append(withheld, name)
		} else {
			kept = append(kept, variable)
		}
	}
	return kept, withheld
}

// fill runs the template of a unit or property list.
func fill(t *template.Template, account Account, program string, command Command, logFile string) (string, error) {
	var text strings.Builder
	err := t.Execute(&text, struct {
		Command
		Program, LogFile            string
		System                      bool
		StopSeconds, RestartSeconds int
	}{command, program, logFile, account.isSystem(), int(StopTimeout.Seconds()), int(RestartPause.Seconds())})
	return text.String(), err
}
