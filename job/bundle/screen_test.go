package bundle

import (
	"archive/zip"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestCredentialsAreLeftOutUnlessChosen(t *testing.T) {
	const key, certificate = "-----BEGIN EC PRIVATE KEY-----\nAAAA\n", "-----BEGIN CERTIFICATE-----\nAAAA\n"
	var backup strings.Builder
	archive := zip.NewWriter(&backup)
	_, err := archive.Create("tables/alerts.tsv")
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	private := map[string]string{
		".env": "A=1", "sub/.env.local": "A=1", "prod.env": "A=1", ".envrc": "A=1", "ID_RSA": "x", "keys/id_ed25519_sk": "x",
		"tls.pem": certificate + key, "tls.key": key, "deploy.bak": key, ".netrc": "x", ".aws/config": "x", "credentials.json": "{}",
		"account.json": `{"private_key": "` + key + `"}`, "ci": "kfarm_" + strings.Repeat("A", 26) + "\n", "admin.token": "x",
		".npmrc": "//registry.example/:_authToken=abc", "saved.zip": backup.String(),
	}
	harmless := map[string]string{
		".env.example": "A=", "id_rsa.pub": "x", "ca.pem": certificate, "lookup.key": "a b", "credentials.go": "package a",
		"key_test.go": "const k = `" + key + "`", ".env.d/bin/python": "x", "sub/.npmrc": "//registry.example/:_authToken=${TOKEN}",
	}
	repo := testenv.NewRepo(t, t.TempDir())
	repo.Commit(map[string]string{"fixtures/test.key": key})
	repo.Write(private)
	repo.Write(harmless)
	repo.Write(map[string]string{"data/farm.lock": "", "data/postgres/password": "x", "model.bin": "large"})
	sent := append(slices.Collect(maps.Keys(harmless)), "fixtures/test.key")

	for _, names := range [][]string{nil, {"."}} {
		source := Source{Dir: repo.Dir, Files: names, Omit: []string{filepath.Join(repo.Dir, "model.bin")}}
		files, _ := unpacked(t, source)
		require.ElementsMatch(t, sent, slices.Collect(maps.Keys(files)))
		b, err := Pack(t.Context(), source)
		require.NoError(t, err)
		require.ElementsMatch(t, append(slices.Collect(maps.Keys(private)), "data/"), b.Withheld)
		require.NoError(t, b.Close())
	}
	files, _ := unpacked(t, Source{Dir: repo.Dir, Files: []string{"keys", "./.env"}})
	require.Equal(t, map[string]string{".env": "-rw- A=1"}, files)

	repo.Write(map[string]string{"farm.lock": "", "postgres/password": "x"})
	files, _ = unpacked(t, Source{Dir: repo.Dir})
	require.ElementsMatch(t, append(sent, "model.bin"), slices.Collect(maps.Keys(files)), "the top is itself a data directory")
}
