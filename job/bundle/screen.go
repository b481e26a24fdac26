package bundle

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Paths are matched in lower case, with a slash in front.
var (
	privatePath = regexp.MustCompile(`/(` + strings.Join([]string{
		`\.env[^/]*`, `[^/]+\.env`,
		`id_(rsa|dsa|ecdsa|ed25519)[^/]*`, `[^/]+\.(p12|pfx|jks|keystore|ppk)`,
		`[._]netrc`, `\.git-credentials`, `\.pgpass`, `\.pypirc`, `\.s3cfg`, `\.vault-token`,
		`\.?credentials`, `([^/]*[._-])?credentials\.(json|toml|ya?ml|ini|csv|txt)`, `gha-creds-[^/]*\.json`,
		`kubeconfig`, `\.kube/config`, `\.docker/config\.json`, `\.(ssh|aws|gnupg)/.+`,
		`admin\.token`, `secrets\.key`,
	}, "|") + `)$`)
	harmlessPath = regexp.MustCompile(`\.(example|sample|template|dist|pub)$`)
	// dataPath is what a farm keeps in a data directory, for one that is the top of the files.
	dataPath = regexp.MustCompile(`^((postgres|temporal|files|cache|workers)/|(farm|users)\.(lock|json|log)$)`)
	// settingsPath are the files in which a key counts anywhere. In source code it is more likely a test's.
	settingsPath = regexp.MustCompile(`(/\.?[^./]+|\.(pem|key|asc|p8|crt|token|json|ya?ml|toml|ini|conf|txt))$`)
)

const privateKey = `-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----`

var (
	// A backup of a farm is a zip that starts with a table.
	privateStart = regexp.MustCompile(`^\s*` + privateKey + `|^PK\x03\x04(?s:.{1,26})tables/\w+\.tsv`)
	// Apart, each starts with a literal, which is far quicker to search for.
	privateSettings = []*regexp.Regexp{
		regexp.MustCompile(privateKey), regexp.MustCompile(`kfarm_[A-Z2-7]{26}\b`), regexp.MustCompile(`:_(authToken|auth|password) *= *[^$\s]`),
	}
)

// sniffedBytes covers a key that follows a chain of certificates.
const sniffedBytes = 32 << 10

// Screen finds the files that look like credentials, which are sent only if the user chose them. The zero value is ready.
type Screen struct{ dataDirs map[string]bool }

// Private takes the path of a file below dir. It returns that path if the file is private, or the folder's with a slash
// if that is private as a whole, or else "".
func (s *Screen) Private(dir, name string) string {
	if data := s.FarmData(dir, name); data != "" {
		return data
	}
	lower := "/" + strings.ToLower(name)
	if privatePath.MatchString(lower) && !harmlessPath.MatchString(lower) {
		return name
	}
	start := readStart(filepath.Join(dir, name))
	inStart := func(pattern *regexp.Regexp) bool { return pattern.Match(start) }
	if privateStart.Match(start[:min(len(start), 128)]) || settingsPath.MatchString(lower) && slices.ContainsFunc(privateSettings, inStart) {
		return name
	}
	return ""
}

// FarmData is Private for what a farm or a worker keeps in its data directory, and nothing else.
func (s *Screen) FarmData(dir, name string) string {
	for parent := path.Dir(name); parent != "." && parent != "/"; parent = path.Dir(parent) {
		if s.isDataDir(filepath.Join(dir, parent)) {
			return parent + "/"
		}
	}
	if own := dataPath.FindString(name); own != "" && s.isDataDir(dir) {
		return own
	}
	return ""
}

// isDataDir goes by what a farm or a build leaves there, since any folder can be named as the data directory.
func (s *Screen) isDataDir(dir string) bool {
	is, known := s.dataDirs[dir]
	if known {
		return is
	}
	is = slices.ContainsFunc([]string{"farm.lock", "cache/workspaces"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
	if s.dataDirs == nil {
		s.dataDirs = map[string]bool{}
	}
	s.dataDirs[dir] = is
	return is
}

// readStart is empty for anything but a plain file. One that cannot be read fails when it is packed.
func readStart(path string) []byte {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, sniffedBytes))
	return start
}
