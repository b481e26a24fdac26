package bundle

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// wantsSubmodule reports whether to pack the submodule that the repository in dir has at name. It is at id in commit;
// both are empty for the working tree. One marked "update = none" is left out unless its files happen to be here,
// since git would not fetch them.
func (p *packer) wantsSubmodule(dir, prefix, name, commit, id string) (bool, error) {
	onDisk := filepath.Join(dir, name)
	_, err := os.Stat(filepath.Join(onDisk, ".git"))
	if err == nil && id != "" {
		_, err = p.list(onDisk, "cat-file", "-e", id)
	}
	switch {
	case err == nil:
		return true, nil
	case p.updateMode(dir, name, commit) == "none":
		return false, nil
	case id == "":
		return false, fmt.Errorf(`the submodule %s is not checked out: run "git submodule update --init --recursive"`, path.Join(prefix, name))
	default:
		return false, fmt.Errorf(`the submodule %s is not checked out, or lacks the commit %.12s: run "git submodule update --init --recursive", or fetch in it`, path.Join(prefix, name), id)
	}
}

// updateMode is the submodule's "update" setting: the clone's own, else that of .gitmodules now, else at commit.
func (p *packer) updateMode(dir, name, commit string) string {
	sources := [][]string{{"--file", ".gitmodules"}}
	if commit != "" {
		sources = append(sources, []string{"--blob", commit + ":.gitmodules"})
	}
	config := func(source []string, query ...string) []string {
		// Git fails where there is nothing to say.
		records, _ := p.list(dir, append(append([]string{"config", "-z"}, source...), query...)...)
		return records
	}
	for _, source := range sources {
		for _, record := range config(source, "--get-regexp", `^submodule\..*\.path$`) {
			key, value, _ := strings.Cut(record, "\n")
			if value != name {
				continue
			}
			key = strings.TrimSuffix(key, "path") + "update"
			if modes := append(config(nil, "--get", key), config(source, "--get", key)...); len(modes) > 0 {
				return modes[0]
			}
		}
	}
	return ""
}
