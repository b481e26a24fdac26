package service

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/worker/supervise"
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
	// login is a user or password in a URL.
	login = regexp.MustCompile(`://[^/\s]*@`)
	// networkVariable is how the worker reaches the farm.
	networkVariable = regexp.MustCompile(`^((?i:https?_proxy|no_proxy)|SSL_CERT_FILE|SSL_CERT_DIR)=`)
)

// Environment picks from a shell's variables those that a service would lack: PATH, and those of SDKs,
// drivers and proxies. It names the ones that it withheld because they look like credentials.
// allowed are those that the owner has named for jobs.
func Environment(shell []string, allowed ...string) (kept, withheld []string) {
	wanted := slices.DeleteFunc(supervise.AllowedEnvironment(shell), sessionVariable.MatchString)
	for _, variable := range shell {
		if networkVariable.MatchString(variable) {
			wanted = append(wanted, variable)
		}
	}
	wanted = append(wanted, allowed...)
	slices.Sort(wanted)
	for _, variable := range slices.Compact(wanted) {
		name, value, _ := strings.Cut(variable, "=")
		if supervise.SecretName.MatchString(name) || strings.HasSuffix(strings.ToLower(name), "_proxy") && strings.Contains(value, "@") || login.MatchString(value) {
			withheld = append(withheld, name)
		} else {
			kept = append(kept, variable)
		}
	}
	return kept, withheld
}

// values lists what the command gives the named flags.
func (c Command) values(flags ...string) (values []string) {
	for _, arg := range c.Args {
		if name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "="); slices.Contains(flags, name) && value != "" {
			values = append(values, value)
		}
	}
	return values
}

// form is what the template of a unit or property list is filled in from.
type form struct {
	Command
	Program, LogFile, User string
	Groups                 []string
	System                 bool
}

func (form) StopSeconds() int    { return int(StopTimeout.Seconds()) }
func (form) RestartSeconds() int { return int(RestartPause.Seconds()) }

func (f form) fill(t *template.Template) (string, error) {
	var text strings.Builder
	err := t.Execute(&text, f)
	return text.String(), err
}
