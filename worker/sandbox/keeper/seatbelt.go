package keeper

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed seatbelt.sb
var seatbeltBase string

// SeatbeltCommand is the command that confines a program on macOS. Paths are parameters, so that none is read as a rule.
func SeatbeltCommand(p *Plan) []string {
	command := []string{"/usr/bin/sandbox-exec"}
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	for i, grant := range append([]Grant{{Path: p.Path}}, p.Grants...) {
		command = append(command, fmt.Sprintf("-DPATH_%d=%s", i, grant.Path))
		tree := fmt.Sprintf(`(subpath (param "PATH_%d"))`, i)
		fmt.Fprintf(&profile, "(allow file-read* file-map-executable %s)\n", tree)
		// Metal lends files to its compiler, which is a service outside the sandbox.
		lend := `(allow file-issue-extension (require-all (extension-class "com.apple.app-sandbox.%s") %s))` + "\n"
		fmt.Fprintf(&profile, lend, "read", tree)
		if grant.Write {
			// The network's operations on a path are those of Unix sockets.
			fmt.Fprintf(&profile, "(allow file-write* file-ioctl file-link network-bind network-inbound network-outbound %s)\n", tree)
			fmt.Fprintf(&profile, lend, "read-write", tree)
		}
	}
	profile.WriteString("(deny file-write-setugid)\n")
	return append(command, "-p", profile.String())
}
