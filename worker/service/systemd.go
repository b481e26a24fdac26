package service

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

const unitName = "kfarm-worker.service"

//go:embed unit.tmpl
var unitText string

var unitTemplate = template.Must(template.New("unit").Funcs(template.FuncMap{
	"word": unitWord,
	"join": strings.Join,
	// Only a command's arguments have variables expanded.
	"argument": func(text string) string { return unitWord(strings.ReplaceAll(text, "$", "$$")) },
}).Parse(unitText))

func unitWord(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
}

type systemd struct{ Account }

func (s systemd) file() string {
	return s.path("etc/systemd/system/"+unitName, ".config/systemd/user/"+unitName)
}

func (s systemd) logs() string {
	if s.isSystem() {
		return "journalctl --unit " + unitName
	}
	return "journalctl --user-unit " + unitName
}

func (s systemd) render(program string, command Command) (string, error) {
	if strings.ContainsAny(program, `"'\`) {
		return "", fmt.Errorf("systemd runs no program whose path has a quote or a backslash, as %s would; install as root", program)
	}
	return form{Command: command, Program: program, System: s.isSystem(), User: s.user(), Groups: s.deviceGroups()}.fill(unitTemplate)
}

func (systemd) user() string       { return "kfarm" }
func (systemd) ownFiles() []string { return nil }

var (
	rootLine   = regexp.MustCompile(`(?m)^User=root$`)
	wordInUnit = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
)

func (s systemd) leaveRoot(text string) (string, *Command, error) {
	if !s.isSystem() || !rootLine.MatchString(text) {
		return text, nil, nil
	}
	var command Command
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		for _, word := range wordInUnit.FindAllString(value, -1) {
			word = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `"`, "", "%%", "%").Replace(word)
			switch key {
			case "ExecStart":
				command.Args = append(command.Args, strings.ReplaceAll(word, "$$", "$"))
			case "Environment":
				command.Env = append(command.Env, word)
			}
		}
	}
	lines, err := form{User: s.user(), Groups: s.deviceGroups()}.fill(unitTemplate.Lookup("user"))
	return rootLine.ReplaceAllLiteralString(text, lines), &command, err
}

func (s systemd) systemctl(ctx context.Context, args ...string) (string, error) {
	if !s.isSystem() {
		args = append([]string{"--user"}, args...)
	}
	return run(ctx, "systemctl", args...)
}

func (s systemd) state(ctx context.Context) (State, error) {
	output, err := s.systemctl(ctx, "show", "--property=ActiveState,MainPID,ExecMainCode,ExecMainStatus", unitName)
	active := property(output, "ActiveState=")
	if err == nil && active == "" {
		err = fmt.Errorf("systemctl answered %q", strings.TrimSpace(output))
	}
	if err != nil {
		return State{}, fmt.Errorf(`systemd cannot be reached (a user's service needs a login session, which su does not give; without systemd, run "kfarm worker" under another supervisor): %w`, err)
	}
	state := State{Active: active != "inactive" && active != "failed"}
	state.PID, _ = strconv.Atoi(property(output, "MainPID="))
	if status := property(output, "ExecMainStatus="); status != "0" {
		const exited = "1" // CLD_EXITED
		state.LastExit = "signal " + status
		if property(output, "ExecMainCode=") == exited {
			state.LastExit = "exit code " + status
		}
	}
	return state, nil
}

func (s systemd) start(ctx context.Context) error {
	if _, err := s.systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	_, err := s.systemctl(ctx, "enable", "--now", unitName)
	return err
}

func (s systemd) stop(ctx context.Context) error {
	_, err := s.systemctl(ctx, "stop", unitName)
	return err
}

func (s systemd) remove(ctx context.Context) error {
	if _, err := s.systemctl(ctx, "disable", unitName); err != nil {
		return err
	}
	if err := os.Remove(s.file()); err != nil {
		return err
	}
	_, err := s.systemctl(ctx, "daemon-reload")
	return err
}

func (s systemd) afterReboot(ctx context.Context) string {
	if s.isSystem() {
		return ""
	}
	if _, err := run(ctx, "loginctl", "--no-ask-password", "enable-linger", strconv.Itoa(s.UID)); err != nil {
		return fmt.Sprintf(`the worker runs only while you are logged in, until root runs "loginctl enable-linger %d" (%v)`, s.UID, err)
	}
	return ""
}
