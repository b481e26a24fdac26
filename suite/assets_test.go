package suite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func TestAssets(t *testing.T) {
	digest := strings.Repeat("a1", 32)
	parse := func(assets string) (*Suite, error) {
		return Parse("f", strings.ReplaceAll("{suite: s, benchmarks: [{name: b, command: c, matrix: {n: [1, 2]}, assets: "+assets+"}]}", "DIGEST", digest))
	}
	suite, err := parse(`{A: {path: m/a.bin, sha256: "sha256:` + strings.ToUpper(digest) + `"}, B: {url: "https://h.example/x/b%20c.gguf?download=1", sha256: DIGEST}}`)
	require.NoError(t, err)
	require.Equal(t, []job.Asset{{Variable: "A", SHA256: digest, Path: "m/a.bin"}}, suite.All().UploadedAssets())

	for assets, complaint := range map[string]string{
		`[a.bin]`:                     "must be a mapping",
		`{a.bin: {}}`:                 "cannot name a variable",
		`{A: {path: a}}`:              `the asset A needs a "sha256"`,
		`{A: {path: a, sha256: abc}}`: "64 hexadecimal digits",
		`{A: {sha256: DIGEST}}`:       `either a "path" or a "url"`,
		`{A: {path: a, url: "http://h.example/a", sha256: DIGEST}}`: `either a "path" or a "url"`,
		`{A: {url: "file:///a", sha256: DIGEST}}`:                   "must start with https://",
		`{A: {url: "https://me:word@h.example/a", sha256: DIGEST}}`: "holds a login",
		`{n: {path: a, sha256: DIGEST}}`:                            "n names both an asset and a variable",
	} {
		_, err := parse(assets)
		require.ErrorContains(t, err, complaint, assets)
	}
}
