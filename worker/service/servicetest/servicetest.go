// Package servicetest has stand-ins for systemctl, loginctl and launchctl, which really start and stop a service's command.
package servicetest

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

//go:embed standin.py
var standIn string

// Machine is a directory that stands for a machine's file system.
type Machine struct {
	t testing.TB
	// Root stands for /, and Home is the home directory within it.
	Root, Home string
	// Path is a PATH on which the stand-ins come first.
	Path string
}

// New sets up a machine in dir, which any user may write to. Its service is killed when the test ends.
func New(t testing.TB, dir string) *Machine {
	t.Helper()
	// The system's Python comes first, because every user can run it.
	python := testenv.Tool(t, "/usr/bin/python3", "python3")
	bin := filepath.Join(dir, "bin")
	m := &Machine{t: t, Root: dir, Home: filepath.Join(dir, "home"), Path: bin + ":" + os.Getenv("PATH")}
	for _, path := range []string{dir, bin, m.Home} {
		require.NoError(t, os.MkdirAll(path, 0o777))
		require.NoError(t, os.Chmod(path, 0o777))
	}
	// A test that forks while this is being written would make it unfit to execute, so another process writes it.
	write := exec.Command("sh", "-ec", "cat >systemctl; chmod 755 systemctl; ln systemctl loginctl; ln systemctl launchctl")
	write.Dir, write.Stdin = bin, strings.NewReader("#!"+python+" -IS\n"+standIn)
	require.NoError(t, write.Run())
	t.Cleanup(func() { require.NoError(t, exec.Command(filepath.Join(bin, "systemctl"), "poweroff").Run()) })
	return m
}

// Calls lists the commands so far that change something, and forgets them.
func (m *Machine) Calls() []string {
	calls := m.read("calls")
	require.NoError(m.t, os.RemoveAll(filepath.Join(m.Root, "calls")))
	return strings.FieldsFunc(calls, func(r rune) bool { return r == '\n' })
}

// Log is what the service has printed.
func (m *Machine) Log() string { return m.read("log") }

// Refuse makes every command with this word in it fail.
func (m *Machine) Refuse(word string) {
	require.NoError(m.t, os.WriteFile(filepath.Join(m.Root, "refuse"), []byte(word), 0o644))
}

func (m *Machine) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(m.Root, name)) // A missing file is an empty one.
	return string(content)
}
