package supervise

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

func TestArtifactsAreMaskedAndHeldToTheirLimits(t *testing.T) {
	var body strings.Builder
	for _, piece := range []protocol.Piece{
		{Name: "empty"},
		{Name: "a/text", Size: 12, Data: []byte("is hun")}, {Name: "a/text", Size: 12, Offset: 6, Data: []byte("ter2.\n")},
		{Name: "binary", Size: 8, Data: []byte("\x00hunter2")},
		{Name: "clean", Size: 2, Data: []byte("\x00\xff")},
		{Name: "hunter2.txt"},
		{Name: "../up"},
		{Name: "huge", Size: job.MaxArtifactBytes + 1},
		{Name: "longer", Size: 1, Data: []byte("ab")},
		{Name: "short", Size: 2, Data: []byte("a")},
	} {
		line, err := json.Marshal(protocol.Message{Protocol: protocol.Version, Phase: protocol.PhaseKeep, Artifact: &piece})
		require.NoError(t, err)
		fmt.Fprintf(&body, "echo '%s'\n", line)
	}
	s := script(t, body.String()+rightAnswer)
	s.Artifacts, s.Secrets.Values = &Artifacts{Keeping: protocol.KeepAll}, map[string]string{"S": "hunter2"}
	head := untimed(60)
	head.Base = new(untimed(60))
	result, _, err := s.RunPair(t.Context(), head, true)
	require.NoError(t, err)
	require.Equal(t, job.OK, result.Status)

	got := map[string]map[string]string{"base": {}, "head": {}}
	s.TakeArtifacts(func(a job.Artifact, content *io.SectionReader) {
		data, err := io.ReadAll(content)
		require.NoError(t, err)
		if got[a.Side][a.File] = string(data) + a.LeftOut; a.LeftOut == "" {
			require.Equal(t, fmt.Sprintf("%x", sha256.Sum256(data)), a.SHA256)
			require.Len(t, data, int(a.Size))
		}
	})
	require.Equal(t, map[string]string{
		"empty": "", "a/text": "is ***.\n", "binary": "it holds a secret, and is not text", "clean": "\x00\xff", "***.txt": "",
		`"../up"`: "its name is not a plain path", "huge": "a job keeps at most 200 files and 256 MiB",
		"longer": "the runner sent it wrongly", "short": "the runner ended before it had sent it",
	}, got["head"])
	require.Equal(t, got["head"], got["base"])
}
