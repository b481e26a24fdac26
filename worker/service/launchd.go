package service

import (
	"context"
	_ "embed"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

const label = "io.github.kernelfarm.worker"

//go:embed plist.tmpl
var plistText string

var plistTemplate = template.Must(template.New("plist").Funcs(template.FuncMap{
	"label": func() string { return label },
	"variables": func(env []string) map[string]string {
		variables := map[string]string{}
		for _, variable := range env {
			name, value, _ := strings.Cut(variable, "=")
			variables[name] = value
		}
		return variables
	},
}).Parse(plistText))

type launchd struct{ Account }

func (l launchd) file() string {
	return l.path("Library/LaunchDaemons/"+label+".plist", "Library/LaunchAgents/"+label+".plist")
}

func (l launchd) logFile() string {
	const name = "Library/Logs/kfarm-worker.log"
	return l.path(name, name)
}

func (l launchd) logs() string {
	return "tail '" + strings.ReplaceAll(l.logFile(), "'", `'\''`) + "'"
}

func (l launchd) domain() string {
	if l.isSystem() {
		return "system"
	}
	return fmt.Sprint("gui/", l.UID)
}

func (l launchd) target() string { return l.domain() + "/" + label }

func (l launchd) render(program string, command Command) (string, error) {
	return form{Command: command, Program: program, System: l.isSystem(), User: l.user(), LogFile: l.logFile()}.fill(plistTemplate)
}

func (launchd) user() string         { return "_kfarm" }
func (l launchd) ownFiles() []string { return []string{l.logFile()} }

var rootEntry = regexp.MustCompile(`(<key>UserName</key>\s*<string>)root(</string>)`)

func (l launchd) leaveRoot(text string) (string, *Command, error) {
	if !l.isSystem() || !rootEntry.MatchString(text) {
		return text, nil, nil
	}
	// The arguments are the list's only array, and the variables its only dictionary of strings.
	var plist struct {
		Args  []string `xml:"dict>array>string"`
		Inner []struct {
			Keys   []string `xml:"key"`
			Values []string `xml:"string"`
		} `xml:"dict>dict"`
	}
	err := xml.Unmarshal([]byte(text), &plist)
	command := Command{Args: plist.Args}
	for _, dictionary := range plist.Inner {
		for i := range min(len(dictionary.Keys), len(dictionary.Values)) {
			command.Env = append(command.Env, dictionary.Keys[i]+"="+dictionary.Values[i])
		}
	}
	return rootEntry.ReplaceAllString(text, "${1}"+l.user()+"${2}"), &command, err
}

func (l launchd) state(ctx context.Context) (State, error) {
	const noSuchService = 113
	output, err := run(ctx, "launchctl", "print", l.target())
	if exitedWith(err, noSuchService) {
		return State{}, nil
	}
	if err != nil {
		return State{}, fmt.Errorf("launchd cannot be reached (a user's service needs that user logged in at the screen; root's does not): %w", err)
	}
	// The service's own properties are those with one tab before them.
	state := State{Active: true}
	state.PID, _ = strconv.Atoi(property(output, "\tpid = "))
	if signal := property(output, "\tlast terminating signal = "); signal != "" {
		state.LastExit = "signal " + signal
	} else if code := property(output, "\tlast exit code = "); code != "" && code != "0" && code != "(never exited)" {
		state.LastExit = "exit code " + code
	}
	return state, nil
}

func (l launchd) start(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(l.logFile()), 0o755); err != nil {
		return err
	}
	// launchd remembers a service that was once disabled, and refuses to load it.
	if _, err := run(ctx, "launchctl", "enable", l.target()); err != nil {
		return err
	}
	_, err := run(ctx, "launchctl", "bootstrap", l.domain(), l.file())
	return err
}

// stop lets the job finish before it unloads the service, because launchd cuts ExitTimeOut down to a minute.
func (l launchd) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, StopTimeout)
	defer cancel()
	before, err := l.state(ctx)
	if err != nil {
		return err
	}
	if before.PID != 0 {
		if _, err := run(ctx, "launchctl", "kill", "SIGTERM", l.target()); err != nil {
			return err
		}
		if _, err := await(ctx, l, func(state State) bool { return state.PID != before.PID }); err != nil {
			return err
		}
	}
	const inProgress = 36
	if _, err := run(ctx, "launchctl", "bootout", l.target()); err != nil && !exitedWith(err, inProgress) {
		return err
	}
	// bootout returns early, and bootstrap fails until the service has gone.
	_, err = await(ctx, l, func(state State) bool { return !state.Active })
	return err
}

func exitedWith(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

func (l launchd) remove(context.Context) error { return os.Remove(l.file()) }

func (l launchd) afterReboot(context.Context) string {
	if l.isSystem() {
		return ""
	}
	return "the worker runs only while you are logged in at the screen: turn on automatic login, or install as root"
}
