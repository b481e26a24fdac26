package supervise

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job/protocol"
)

func TestAWorkerThatWasFrozenReadsTheAnswerThatCameInTime(t *testing.T) {
	longPast := untimed(-3600)
	for range 100 {
		answer := strings.NewReader(`{"protocol":1,"result":{"status":"ok"}}` + "\n")
		end, err := awaitReply(t.Context(), answer, protocol.NewDeadline(protocol.Request{Job: &longPast}), nil, nil)
		require.NoError(t, err)
		require.Empty(t, end.expired)
		require.NotNil(t, end.reply.Result)
	}
}
