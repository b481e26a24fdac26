package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASettingStaysWithTheCommandsThatItIsMeantFor(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(config, []byte("backend: cuda\nvariant: [tuned]\ncase: odd*\nsuite: old\nname: mac\nproject: p\nimport-dtype: f16\n"), 0o600))
	t.Setenv("KFARM_CONFIG", config)
	t.Setenv("KFARM_COMMIT", "abc")
	t.Setenv("KFARM_MACHINE", "box")
	t.Setenv("KFARM_CHANGES_BRANCH", "next")
	t.Setenv("KFARM_EXPIRES", "2160h")
	t.Setenv("KFARM_FOLLOW", "true")
	t.Setenv("KFARM_FOR", "a person")
	for command, want := range map[string]map[string]string{
		"run":             {"backend": "[cuda]", "variant": "[tuned]", "case": "[odd*]", "dtype": "", "commit": "abc", "branch": "", "project": "p"},
		"schedule create": {"backend": "[cuda]", "commit": "abc", "follow": ""},
		"compare":         {"backend": "[cuda]", "commit": ""},
		"bisect":          {"backend": "[cuda]", "case": ""},
		"import":          {"backend": "", "variant": "", "dtype": "f16", "commit": "", "suite": "old", "machine": "box", "project": "p"},
		"changes":         {"backend": "", "variant": "", "case": "", "suite": "", "machine": "", "branch": "next", "project": "p"},
		"worker install":  {"name": "mac"},
		"token create":    {"name": "", "expires": "2160h0m0s"},
		"share run":       {"expires": "", "for": ""},
		"runs logs":       {"follow": "true"},
	} {
		var g globals
		cmd, _, err := newRoot(&g).Find(strings.Fields(command))
		require.NoError(t, err)
		require.NoError(t, cmd.ParseFlags(nil))
		require.NoError(t, applySettings(cmd, &g))
		for name, value := range want {
			set := ""
			if cmd.Flags().Changed(name) {
				set = cmd.Flags().Lookup(name).Value.String()
			}
			require.Equal(t, value, set, "%s --%s", command, name)
		}
	}
}
