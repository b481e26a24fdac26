package supervise

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/mask"
)

func TestNoPartOfASecretSurvivesACutInTheLog(t *testing.T) {
	const secret, half = "QRSTUVWXYZQRSTUVWXYZ", MaxLogBytes / 2
	masker := mask.New(secret)
	for _, between := range []int{0, MaxLogBytes} {
		for inside := range len(secret) + 1 {
			var log cappedLog
			for _, text := range []string{
				strings.Repeat(".", half-inside), secret[:3], secret[3:], strings.Repeat(".", between), secret, strings.Repeat(".", half-2*len(secret)+inside),
			} {
				_, _ = log.Write([]byte(text))
			}
			_, _ = log.Write([]byte(strings.Repeat(".", min(between, len(secret)))))
			require.False(t, strings.ContainsAny(log.masked(masker), secret), "%d bytes before the cut", inside)
		}
	}
}
