// Package objectstest starts a real S3-compatible server on loopback.
package objectstest

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/freeport"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// StartS3 puts the server's credentials in this process's environment. Each call of the result gives an empty store's location.
func StartS3(t *testing.T) func() string {
	port, err := freeport.Reserve(0)
	require.NoError(t, err)
	address, user, password, dir := fmt.Sprint("127.0.0.1:", port), "tester", rand.Text(), t.TempDir()
	server := exec.Command(testenv.Tool(t, "minio"), "server", "--quiet", "--address", address, dir+"/data")
	// It neither looks for updates nor opens a console.
	server.Env = []string{"HOME=" + dir, "MINIO_ROOT_USER=" + user, "MINIO_ROOT_PASSWORD=" + password, "MINIO_UPDATE=off", "MINIO_BROWSER=off"}
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	t.Setenv("AWS_ACCESS_KEY_ID", user)
	t.Setenv("AWS_SECRET_ACCESS_KEY", password)

	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(user, password, ""), MaxRetries: 1})
	require.NoError(t, err)
	made := func() bool { return client.MakeBucket(t.Context(), "farm", minio.MakeBucketOptions{}) == nil }
	require.Eventually(t, made, 2*time.Minute, 100*time.Millisecond, "the S3 server does not answer")
	return func() string { return "s3://farm/" + strings.ToLower(rand.Text()) + "?endpoint=http://" + address }
}
