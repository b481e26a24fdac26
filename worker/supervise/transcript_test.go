package supervise

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
)

func TestATranscriptOnlyGrowsAndNeverShowsASecret(t *testing.T) {
	s := &Supervisor{Secrets: Secrets{Values: map[string]string{"S": "QRSTUVWXYZQRSTUVWXYZ"}}}
	head := job.Spec{Command: &job.Command{}, Base: &job.Spec{Command: &job.Command{}, IsBase: true}}
	transcript, before := s.Transcribe(head), ""
	check := func() {
		now := transcript.Text(false)
		require.True(t, strings.HasPrefix(now, before), "%q, then %q", before, now)
		require.False(t, strings.ContainsAny(now, "QRSTUVWXYZ"), now)
		before = now
	}
	long := strings.Repeat("é", 40)
	for _, request := range []protocol.Request{{Job: head.Base, Build: true}, {Job: head.Base}, {Job: &head}} {
		log := s.newLog(request)
		for _, b := range []byte("is QRSTUVWXYZQRSTUVWXYZ\n" + long) {
			_, _ = log.Write([]byte{b})
			check()
		}
		require.Contains(t, before, "is ***\n")
		require.False(t, transcript.Timing())
		log.masked(s.Secrets.masker())
		check()
	}
	one := "is ***\n" + long
	require.Equal(t, "-- base\n"+one+"\n"+one+"\n-- head\n"+one, transcript.Text(true))
	require.True(t, transcript.Built())

	kernel := s.newLog(protocol.Request{Job: &job.Spec{}})
	require.True(t, transcript.Timing())
	kernel.masked(s.Secrets.masker())
	require.False(t, transcript.Timing())
}
