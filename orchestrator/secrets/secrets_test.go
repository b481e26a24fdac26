package secrets

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

func TestVault(t *testing.T) {
	ctx := t.Context()
	s, err := db.Open(ctx, postgrestest.Start(t).NewDatabase(t))
	require.NoError(t, err)
	defer s.Close()
	newVault := func(shared bool) Vault {
		return Vault{s, KeySource{File: filepath.Join(t.TempDir(), "secrets.key"), Shared: shared}}
	}
	set := func(v Vault, project, name, value string) error {
		_, err := v.Set(ctx, project, name, value)
		return err
	}
	requireRefusal := func(v Vault, project, name, text string) {
		t.Helper()
		_, err := v.Values(ctx, project, []string{name})
		require.ErrorIs(t, err, db.ErrInvalid)
		require.ErrorContains(t, err, text)
	}
	requireValue := func(v Vault, project, want string) {
		t.Helper()
		values, err := v.Values(ctx, project, []string{"A"})
		require.NoError(t, err)
		require.Equal(t, map[string]string{"A": want}, values)
	}

	first := newVault(true)
	for project, value := range map[string]string{"p": "value of p", "q": "value of q"} {
		require.NoError(t, set(first, project, "A", value))
		requireValue(first, project, value)
	}
	requireRefusal(first, "my project", "A", "kfarm secret set A --project 'my project'")
	for _, value := range []string{"", "short", "nul\x00byte", "not \xff UTF-8", strings.Repeat("x", 16<<10+1)} {
		require.ErrorIs(t, set(first, "p", "A", value), db.ErrInvalid)
	}
	require.ErrorContains(t, set(first, "p", "A=b", "long enough"), "named like a variable")

	// Another orchestrator of the same farm.
	second := newVault(true)
	requireRefusal(second, "p", "A", "has no key")
	require.ErrorContains(t, set(second, "p", "B", "long enough"), "lacks the key")
	require.NoFileExists(t, second.Key.File)
	second.Key.Text = strings.Repeat("ab", keyBytes)
	requireRefusal(second, "p", "A", "wrong key")
	text, err := os.ReadFile(first.Key.File)
	require.NoError(t, err)
	second.Key.Text = string(text)
	requireValue(second, "p", "value of p")
	require.ErrorContains(t, KeySource{Text: "a passphrase"}.Check(), "64 hexadecimal digits")

	// A value is of no use under another project or name.
	stored, err := listSealed(ctx, s, "p")
	require.NoError(t, err)
	require.NotContains(t, string(stored[0].Sealed), "value")
	for _, place := range [][2]string{{"q", "A"}, {"p", "B"}} {
		moved := stored[0]
		moved.Project, moved.Name = place[0], place[1]
		_, err = putSealed(ctx, s, func([]string) (SealedSecret, error) { return moved, nil })
		require.NoError(t, err)
		requireRefusal(first, place[0], place[1], "altered")
	}

	// A farm of one that has lost its key starts over.
	restored := newVault(false)
	require.NoError(t, set(restored, "p", "A", "set again"))
	requireValue(restored, "p", "set again")
	requireRefusal(restored, "q", "A", "wrong key")
}
